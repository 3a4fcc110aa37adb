"""Where a script's own -o and -e send its output, named as the scheduler would name it."""

import re

from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.script import Expansion, OutputPath, output_path
from clusters.transport.shell import quote

JOB_NUMBER = "${PBS_JOBID%%[.[]*}"
FOLDER_VARIABLE = "portal_pbs_folder"  # The wrapper's header sets it, and goes there.
VARIABLE = re.compile(r"\$(?:\{([A-Za-z_]\w*)\}|([A-Za-z_]\w*))", re.ASCII)
# Such as `${PBS_JOBID%%.*}` or `${SCRATCH:-/tmp}`, where nothing can run a command.
EXPANSION = re.compile(rf"{VARIABLE.pattern}|\$\{{[A-Za-z_]\w*(?:%%?|##?|:?[-+])[\w.*?/\[\]-]*\}}", re.ASCII)
HOME = re.compile(r"\A~(?:[A-Za-z_][\w.-]*)?(?=/|$)", re.ASCII)
HOST = re.compile(r"\A[\w.-]+:(?=.)", re.ASCII)


def path_of(value: str, stream: str, dialect: Dialect, *, starts_elsewhere: bool) -> OutputPath | None:
    """`stream` is `o` or `e`."""
    path = HOST.sub("", value)
    if path in ("", "/dev/null"):
        return (path,) if path else None
    if dialect is TORQUE:
        parts = _expanded(path)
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


def _expanded(path: str) -> OutputPath:
    """Torque expands these two paths as a shell would, in the job's environment, but runs no command."""
    home = HOME.match(path)
    parts: list[str | Expansion] = [Expansion(f"$(printf %s {home[0]})")] if home else []
    position = home.end() if home else 0
    for found in EXPANSION.finditer(path):
        parts += path[position : found.start()], Expansion(found[0])
        position = found.end()
    return tuple(part for part in (*parts, path[position:]) if part)
