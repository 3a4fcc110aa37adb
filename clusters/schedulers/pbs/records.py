"""What a job's attributes say of its state."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.pbs.listing import Attributes, blocks, number
from clusters.schedulers.pbs.reasons import hold_reason, queued_reason
from clusters.schedulers.pbs.values import parse_time
from clusters.schedulers.request import Array
from clusters.schedulers.status import Record, State
from clusters.schedulers.submission import find_mark

# All that is read here, as a regular expression for awk.
ATTRIBUTES = (
    "job_state|substate|Hold_Types|depend|comment|[Ee]xit_status|exec_host|[Ss]ubmit_arg(ument)?s|"
    "stime|start_time|obittime|comp_time|resources_used.walltime|Resource_List.walltime|estimated.start_time|"
    "[Ss]ubmit_[Hh]ost|queue"
)
JOB_ID = re.compile(r"([0-9]+)(\[([0-9]{0,9})\])?(?:\.\S+)?")
WAITING = ("Q", "H", "W", "T")
ENDED = ("C", "F", "X")  # Any other state (R, E, S and so on) still has its nodes.
MOVED = "M"  # To another server, where it cannot be followed.
DELETED_SUBSTATE = "91"
SIGNALLED = 256  # Plus the signal that killed the job's shell.
TERMINATED = SIGNALLED + 15


def parse(output: bytes, dialect: Dialect) -> Iterator[Record]:
    arrays: dict[str, Attributes] = {}
    last_tasks: dict[str, tuple[Record, str]] = {}
    for name, job in blocks(output, "Job Id: "):
        found = JOB_ID.fullmatch(name)
        if not found or job.get("job_state", MOVED) == MOVED:
            continue
        job_id, brackets, index = found.groups()
        if brackets and not index:
            arrays[job_id] = job
        elif not index or not _only_echoes_its_array(job, dialect):
            # A task of OpenPBS that has started no longer shows how it was submitted.
            arguments = _arguments(job) or _arguments(arrays.get(job_id, {}))
            # A script piped to a bare qsub has no arguments, in a record that has its submit host.
            is_whole = "submit_host" in (job if dialect is TORQUE or not index else arrays.get(job_id, {}))
            mark = find_mark(arguments) if arguments or is_whole else None
            record = replace(_record(job_id, job, dialect), task_number=number(index), mark=mark)
            record = replace(record, queue=job.get("queue", ""), walltime_seconds=_walltime(job))
            if index and dialect is TORQUE and int(index) >= (last_tasks.get(job_id, (record,))[0].task_number or 0):
                last_tasks[job_id] = record, arguments
            yield record
    for record, arguments in last_tasks.values():
        yield from _not_yet_created(record, arguments)


def ending(job_id: str, status: int | None, dialect: Dialect) -> Record:
    if status is None or status == TERMINATED:  # A job that never ran has no status.
        return Record(job_id, State.CANCELLED)
    if status == dialect.timeout_status:
        return Record(job_id, State.TIMEOUT)
    if status < 0:
        return Record(job_id, State.FAILED, reason=dialect.failures.get(status, f"exit_status={status}"))
    exit_code = 128 + status % 128 if status >= SIGNALLED else status
    return Record(job_id, State.FAILED if exit_code else State.COMPLETED, exit_code=exit_code)


def _not_yet_created(last: Record, arguments: str) -> Iterator[Record]:
    """Torque 6.1 creates 300 waiting tasks, then one more as each starts. The rest wait behind the last it lists."""
    found = re.search(r"(?<!\S)-t ([0-9,-]+)", arguments)
    if found and last.mark and last.state in (State.QUEUED, State.HELD):
        with suppress(ValueError):
            indices = Array.parse(found[1]).indices
            yield from (replace(last, task_number=index) for index in indices if index > (last.task_number or 0))


def _only_echoes_its_array(task: Attributes, dialect: Dialect) -> bool:
    """For a task that never ran, or is forgotten, OpenPBS prints the array's attributes, exit status and all."""
    is_bare = dialect is not TORQUE and task["job_state"] in ENDED and "exec_host" not in task
    return is_bare and task.get("substate") != DELETED_SUBSTATE


def _arguments(job: Attributes) -> str:
    return job.get("submit_args") or job.get("submit_arguments", "")


def _record(job_id: str, job: Attributes, dialect: Dialect) -> Record:
    letter, comment = job["job_state"], job.get("comment", "")
    if letter in WAITING:
        return _waiting(job_id, job)
    record = _ended(job_id, job, dialect) if letter in ENDED else Record(job_id, State.RUNNING)
    if record.state is State.CANCELLED and "deleted" in comment:
        record = replace(record, reason=comment)
    hosts = dict.fromkeys(slot.partition("/")[0] for slot in job.get("exec_host", "").split("+"))
    return replace(
        record,
        nodes=",".join(hosts),
        started_at=parse_moment(job.get("start_time") or job.get("stime")) if "exec_host" in job else None,
        ended_at=parse_moment(job.get("comp_time") or job.get("obittime")) if letter in ENDED else None,
    )


def _waiting(job_id: str, job: Attributes) -> Record:
    """Dependencies are a system hold, `s`, and Torque's throttle is a hold too, `l`. Neither needs a person."""
    holds, comment = job.get("hold_types", ""), job.get("comment", "")
    waits_for = ",".join(part for part in job.get("depend", "").split(",") if part and not part.startswith("before"))
    if set(holds) & set("uop") or ("s" in holds and not waits_for):
        return Record(job_id, State.HELD, reason=hold_reason(holds, comment))
    if "s" in holds:
        return Record(job_id, State.QUEUED, reason=waits_for)
    reason = queued_reason(job["job_state"], holds, comment)
    return Record(job_id, State.QUEUED, reason=reason, expected_start=parse_moment(job.get("estimated.start_time")))


def _ended(job_id: str, job: Attributes, dialect: Dialect) -> Record:
    was_deleted = job.get("substate") == DELETED_SUBSTATE
    if was_deleted and "exec_host" not in job:
        return Record(job_id, State.CANCELLED)
    status = number(job.get("exit_status"))
    # Maui ends a job at its limit by deleting it, and OpenPBS 20 has no status for the limit.
    if status in (TERMINATED, SIGNALLED + 9, 143, 137) and _is_over_time(job):
        return Record(job_id, State.TIMEOUT)
    return Record(job_id, State.CANCELLED) if was_deleted else ending(job_id, status, dialect)


def _walltime(job: Attributes) -> int | None:
    with suppress(ValueError):
        return parse_time(job.get("resource_list.walltime", "")) or None
    return None


def _is_over_time(job: Attributes) -> bool:
    with suppress(ValueError):
        used, limit = (parse_time(job.get(f"{kind}.walltime", "")) for kind in ("resources_used", "resource_list"))
        return used >= limit > 0
    return False


def parse_moment(text: str | None) -> datetime | None:
    try:
        return datetime.strptime(text or "", "%a %b %d %H:%M:%S %Y").replace(tzinfo=UTC)
    except ValueError:
        return None
