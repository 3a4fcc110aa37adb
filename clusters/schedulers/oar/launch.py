"""How OAR starts the wrapper, and what the wrapper puts right before the script sees it.

A task's command ends with two numbers: the array's id (0 for OAR's own), and how many tasks came in earlier calls
of oarsub. The wrapper learns its place from them, and so does a poll.
"""

import re

from clusters.schedulers.oar.arrays import is_chained, whole_marker
from clusters.schedulers.script import Expansion, OutputPath
from clusters.schedulers.submission import JobSpec
from clusters.transport.shell import encode, quote

PLACE = re.compile(r"\.portal/[0-9a-f]{32}/job\.[0-9]+ ([0-9]{1,10}) ([0-9]{1,9})$")
# OAR pastes the directory into Perl source between apostrophes, and stores it in a database with its own encoding.
SAFE_DIRECTORY = re.compile(r"[A-Za-z0-9_./ +,=@%:-]+")


def launch(spec: JobSpec) -> tuple[list[str], str]:
    """Flags for oarsub, and a command that reads the same in any login shell. `exec` lets signals reach the wrapper."""
    wrapper, log = (path.relative_to(spec.directory) for path in (spec.wrapper, spec.log))
    if SAFE_DIRECTORY.fullmatch(str(spec.directory)):
        return [f"--directory={spec.directory}", f"--stdout={log}", f"--stderr={log}"], f"exec bash {wrapper}"
    octal = re.sub(rb"[^A-Za-z0-9_./-]", lambda found: rb"\%03o" % found[0][0], encode(f"{spec.directory}/")).decode()
    enter = f'cd "$(printf "{octal}")" && exec bash "$0" "$@" >>{log} 2>&1'
    return ["--directory=/", "--stdout=/dev/null", "--stderr=/dev/null"], f"exec bash -c '{enter}' {wrapper}"


def wrapper_header(spec: JobSpec) -> list[str]:
    lines = []
    array, reading = spec.request.array, spec.reading
    if is_chained(array):
        lines.append(f"[[ -L {quote(whole_marker(spec))} ]] || {{ echo 'hpcportal: partial array' >&2; exit 1; }}")
    if array:
        indices = " ".join(f"{{{run[0]}..{run[-1]}..{run.step}}}" for run in array.ranges())
        lines += [
            "(($1)) && OAR_ARRAY_ID=$1",
            "portal_oar_task=$(($2 + OAR_ARRAY_INDEX))",
            f"portal_oar_indices=(none {indices})",
            "OAR_ARRAY_INDEX=${portal_oar_indices[portal_oar_task]}",
            "export OAR_ARRAYID=$OAR_ARRAY_ID OAR_ARRAYINDEX=$OAR_ARRAY_INDEX",
            "set --",
        ]
    suffix = Expansion("$OAR_ARRAY_ID.$OAR_ARRAY_INDEX" if array else "$OAR_ARRAY_ID")
    return [
        *lines,
        f"export OAR_WORKDIR={quote(spec.directory / (reading.directory or '.'))}",
        "export OAR_O_WORKDIR=$OAR_WORKDIR OAR_WORKING_DIRECTORY=$OAR_WORKDIR",
        f"export OAR_STDOUT={_word(reading.stdout or (f'{spec.directory}/o.', suffix))}",
        f"export OAR_STDERR={_word(reading.stderr or (f'{spec.directory}/e.', suffix))}",
    ]


def _word(path: OutputPath) -> str:
    return "".join(f'"{part.word}"' if isinstance(part, Expansion) else quote(part) for part in path)
