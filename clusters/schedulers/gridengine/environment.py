"""What the wrapper puts right, so that the script finds Grid Engine's variables as it would without the portal."""

from collections.abc import Iterator

from clusters.schedulers.gridengine.paths import TASK_INDEX, expanded, word
from clusters.schedulers.request import Array
from clusters.schedulers.script import Expansion
from clusters.schedulers.submission import JobSpec
from clusters.transport.shell import quote

TASK_NUMBER = "portal_sge_task"
# The script's node comes first, and has a line for each queue.
SLOTS_HERE = """$(awk 'NR == 1 { me = $1 } $1 == me { n += $2 } END { print n ? n : 1 }' "${PE_HOSTFILE:-/dev/null}")"""


def task_numbers(array: Array) -> range:
    """-t takes one range, which cannot hold 0."""
    first, *others = array.ranges()
    return range(1, len(array.indices) + 1) if others or first.start == 0 else first


def is_renumbered(array: Array) -> bool:
    return tuple(task_numbers(array)) != array.indices


def wrapper_header(spec: JobSpec) -> list[str]:
    return [*(_task(spec.request.array) if spec.request.array else ()), *_outputs(spec)]


def _task(array: Array) -> Iterator[str]:
    yield f"{TASK_NUMBER}=$SGE_TASK_ID"
    if is_renumbered(array):
        runs = list(array.ranges())
        yield f"portal_sge_indices=(none {' '.join(f'{{{run[0]}..{run[-1]}..{run.step}}}' for run in runs)})"
        yield f"export SGE_TASK_ID=${{portal_sge_indices[{TASK_NUMBER}]}}"
        step = runs[0].step if len(runs) == 1 else 1
        yield f"export SGE_TASK_FIRST={array.indices[0]} SGE_TASK_LAST={array.indices[-1]} SGE_TASK_STEPSIZE={step}"
    yield f"{TASK_INDEX}=$SGE_TASK_ID"


def _outputs(spec: JobSpec) -> Iterator[str]:
    reading, suffix = spec.reading, Expansion("$JOB_ID.$SGE_TASK_ID" if spec.request.array else "$JOB_ID")
    stdout = reading.stdout or (f"{spec.directory}/o.", suffix)
    stderr = stdout if reading.joins_output else reading.stderr or (f"{spec.directory}/e.", suffix)
    yield f"portal_sge_start={word(expanded(reading.directory)) if reading.directory else quote(spec.directory)}"
    yield f"[[ $portal_sge_start == /* ]] || portal_sge_start={quote(spec.directory)}/$portal_sge_start"
    for variable, path in (("SGE_STDOUT_PATH", stdout), ("SGE_STDERR_PATH", stderr)):
        yield f"export {variable}={word(path)}"
        yield f"[[ ${variable} == /* ]] || {variable}=$portal_sge_start/${variable}"
