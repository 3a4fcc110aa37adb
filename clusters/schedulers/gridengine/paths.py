"""The files that -o and -e name, and the folder that -wd names."""

import re

from clusters.schedulers.script import Expansion, OutputPath, output_path
from clusters.transport.shell import quote

TASK_INDEX = "portal_sge_index"  # The wrapper's header sets it, in an array.
PLACEHOLDERS = {
    "$HOME": "$HOME",
    "$USER": "$USER",
    "$JOB_ID": "$JOB_ID",
    "$JOB_NAME": "$JOB_NAME",
    "$HOSTNAME": "$HOSTNAME",
    "$TASK_ID": f"${{{TASK_INDEX}:-0}}",
    "$$": r"\$",
}
PLACEHOLDER = re.compile("|".join(map(re.escape, PLACEHOLDERS)))
HOME = re.compile(r"~(?:[A-Za-z_][\w.-]*)?(?=/|$)", re.ASCII)


def parse_paths(text: str) -> dict[str, str]:
    """From `[host:]path,...`, by host. The empty string is any other host. Raises ValueError if there is no path."""
    paths: dict[str, str] = {}
    for entry in text.split(","):
        host, path = entry.split(":", 1) if ":" in entry else ("", entry)
        if path:
            paths.setdefault(host.partition(".")[0].lower(), path)
    if not paths:
        raise ValueError(text)
    return paths


def expanded(pattern: str) -> OutputPath:
    if home := HOME.match(pattern):
        return (Expansion(f"$(printf %s {home[0]})"), *output_path(pattern[home.end() :], PLACEHOLDERS))
    return output_path(pattern, PLACEHOLDERS)


def word(path: OutputPath) -> str:
    return "".join(f'"{part.word}"' if isinstance(part, Expansion) else quote(part) for part in path)


def output_file(paths: dict[str, str] | None, letter: str, directory: str | None) -> OutputPath | None:
    if not paths:
        return None
    name = Expansion(f"$JOB_NAME.{letter}$JOB_ID${{{TASK_INDEX}:+.${TASK_INDEX}}}")
    files = {host: _file(pattern, name, directory) for host, pattern in paths.items()}
    otherwise = files.pop("", (name,))
    if not files:
        return otherwise
    cases = "".join(f"({quote(host)}) printf %s {word(file)} ;; " for host, file in files.items())
    return (
        Expansion(f"$(host=${{HOSTNAME%%.*}}; case ${{host,,}} in {cases}(*) printf %s {word(otherwise)} ;; esac)"),
    )


def _file(pattern: str, name: Expansion, directory: str | None) -> OutputPath:
    """A path that names a folder gets a file in it. Only the running job can tell."""
    path = expanded(pattern)
    if pattern.endswith("/"):
        return (*path, name)
    start = f'cd -- "$SGE_O_WORKDIR" && cd -- {word(expanded(directory or "."))} 2>/dev/null'
    return (*path, Expansion(f'$({start}; [[ -d {word(path)} ]] && printf %s "/{name.word}")'))
