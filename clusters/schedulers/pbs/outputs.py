"""Where a script's own -o and -e send its output, named as the scheduler would name it."""

import re

from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.script import Expansion, OutputPath, output_path
from clusters.transport.shell import quote

JOB_NUMBER = "${PBS_JOBID%%[.[]*}"
FOLDER_VARIABLE = "portal_pbs_folder"  # The wrapper's header sets it, and goes there.
VARIABLE = re.compile(r"\$(?:\{([A-Za-z_]\w*)\}|([A-Za-z_]\w*))", re.ASCII)
HOST = re.compile(r"\A[\w.-]+:(?=.)", re.ASCII)


def path_of(value: str, stream: str, dialect: Dialect, *, starts_elsewhere: bool) -> OutputPath | None:
    """`stream` is `o` or `e`."""
    path = HOST.sub("", value)
    if path in ("", "/dev/null"):
        return (path,) if path else None
    if dialect is TORQUE:
        parts = _with_variables(re.sub(r"\A~(?=/|$)", "$HOME", path))
        if starts_elsewhere and not path.startswith(("/", "$", "~")):  # It is relative to where qsub ran, even so.
            parts = (Expansion(f"${FOLDER_VARIABLE}"), "/", *parts)
        name = f"${{PBS_JOBNAME%${{PBS_ARRAYID:+-$PBS_ARRAYID}}}}.{stream}{JOB_NUMBER}"
        suffix: OutputPath = (Expansion("${PBS_ARRAYID:+-$PBS_ARRAYID}"),)
    else:
        parts = output_path(path, {"^array_index^": "${PBS_ARRAY_INDEX-^array_index^}"})
        name, suffix = "$PBS_JOBID." + {"o": "OU", "e": "ER"}[stream], ()
    if path.endswith("/"):
        return (*parts, Expansion(name), *suffix)
    word = "".join(f'"{part.word}"' if isinstance(part, Expansion) else quote(part) for part in parts)
    return (*parts, Expansion(f'$([[ ! -d {word} ]] || printf %s "/{name}")'), *suffix)


def _with_variables(path: str) -> OutputPath:
    """Torque expands the job's variables in these two paths, and nowhere else."""
    parts: list[str | Expansion] = []
    position = 0
    for found in VARIABLE.finditer(path):
        parts += path[position : found.start()], Expansion(f"${{{found[1] or found[2]}}}")
        position = found.end()
    return tuple(part for part in (*parts, path[position:]) if part)
