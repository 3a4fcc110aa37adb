"""sbatch's patterns for file names, such as `task-%03a.out`."""

import re

from clusters.schedulers.script import Expansion, OutputPath

PLACEHOLDER = re.compile(r"%(?:%|([0-9]*)([AabJjNnrSstux]))")
MAX_PADDING = 10
NO_TASK = "4294967294"
NUMBERS = {
    "A": "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}",
    "a": f"${{SLURM_ARRAY_TASK_ID:-{NO_TASK}}}",
    "b": f"$((${{SLURM_ARRAY_TASK_ID:-{NO_TASK}}} % 10))",
    "J": "$SLURM_JOB_ID",
    "j": "$SLURM_JOB_ID",
    "n": "0",
    "r": "${SLURM_RESTART_COUNT:-0}",
    "t": "0",
}
WORDS = {
    "N": "${SLURMD_NODENAME}",
    "S": "${SLURM_JOB_SLUID:-$SLURM_JOB_ID}",
    "s": "batch",
    "u": "$USER",
    "x": "$SLURM_JOB_NAME",
}
LATE_ADDITIONS = re.compile("%[0-9]*[brS]")  # Before release 24.11, Slurm takes even the first of them literally.


def output_path(pattern: str | None) -> OutputPath | None:
    if not pattern:
        return None
    if "\\" in pattern:
        return (unescaped(pattern),)
    parts: list[str | Expansion] = []
    end = 0
    for found in PLACEHOLDER.finditer(pattern):
        parts += [pattern[end : found.start()], _expansion(found)]
        end = found.end()
    return tuple(part for part in (*parts, pattern[end:]) if part)


def unescaped(pattern: str) -> str:
    """A backslash anywhere turns the placeholders off."""
    return re.sub(r"\\(.?)", r"\1", pattern, flags=re.DOTALL)


def padding(found: re.Match[str]) -> int:
    return min(int((found[1] or "").lstrip("0")[:3] or 0), MAX_PADDING)


def _expansion(found: re.Match[str]) -> str | Expansion:
    letter, width = found[2], padding(found)
    if letter in NUMBERS:
        return Expansion(f"$(printf %0{width}d {NUMBERS[letter]})" if width else NUMBERS[letter])
    return Expansion(WORDS[letter]) if letter else "%"
