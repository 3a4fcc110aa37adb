"""squeue, sacct, and the commands that act on a job."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from clusters.schedulers.request import Array
from clusters.schedulers.slurm.values import parse_time
from clusters.schedulers.status import Entry, JobRef, NoAnswer, Record, State, exit_code_of
from clusters.schedulers.submission import find_mark
from clusters.transport.shell import Reply, command

STATES = {
    "COMPLETED": State.COMPLETED,
    "CANCELLED": State.CANCELLED,
    "PREEMPTED": State.CANCELLED,
    "REVOKED": State.CANCELLED,
    "TIMEOUT": State.TIMEOUT,
    "DEADLINE": State.TIMEOUT,
    "FAILED": State.FAILED,
    "BOOT_FAIL": State.FAILED,
    "NODE_FAIL": State.FAILED,
    "OUT_OF_MEMORY": State.FAILED,
    "PENDING": State.QUEUED,
    "EXPEDITING": State.QUEUED,
    "REQUEUED": State.QUEUED,
    "REQUEUE_FED": State.QUEUED,
    "REQUEUE_HOLD": State.HELD,
    "RESV_DEL_HOLD": State.HELD,
    "SPECIAL_EXIT": State.HELD,
}
# Any other state (RUNNING, COMPLETING, SUSPENDED and so on) still has its nodes.
TELLING_STATES = ("PREEMPTED", "DEADLINE", "BOOT_FAIL", "NODE_FAIL", "OUT_OF_MEMORY", "SUSPENDED")
HELD_REASON = re.compile(r"JobHeld|JobHoldMaxRequeue|requeued.(in.)?held")

QUEUE_FIELDS = (
    "HetJobID", "ArrayJobID", "ArrayTaskID", "State", "Reason", "exit_code", "Partition", "TimeUsed", "TimeLimit",
    "StartTime", "EndTime", "NodeList",
)  # fmt: skip
EXIT_CODE = re.compile("([0-9]{1,10})(?::([0-9]{1,3}))?")
CLUSTER_HEADING = re.compile(r"\ACLUSTER: .*\n")
NEXT_RECORD = re.compile(r"\n(?=[^|\n]*\|[0-9]+\|)")  # A script's path may hold line breaks.
SURVEY_LINE = re.compile(r"^([0-9]+)\|(?:([0-9]{1,9})|[^|\n]*)\|(\w+)\|([^|\n]*)\|", re.MULTILINE)
ACCOUNTING_FIELDS = "JobID,JobIDRaw,State,ExitCode,Elapsed,Start,End,NodeList"
ACCOUNTING_LINE = re.compile(
    r"^([0-9]+)(?:\+0|_\[?([^]|\n]+)\]?)?\|[0-9]+\|(\w+)[^|\n]*\|([0-9]{1,3}:[0-9]{1,3})"
    r"\|[^|\n]*\|([^|\n]*)\|([^|\n]*)\|([^|\n]*)\n",
    re.MULTILINE,
)
# A user's profile may set variables that filter or reformat these commands' output.
PLAIN = "unset ${!SQUEUE_@} ${!SACCT_@} ${!SCANCEL_@} ${!SINFO_@} SLURM_TIME_FORMAT; TZ=UTC "


def status_commands(login: str, jobs: Sequence[JobRef]) -> list[str]:
    columns = "".join(f"{name}:|," for name in QUEUE_FIELDS) + "Command:"
    return [PLAIN + command("squeue", "-h", "-a", "-r", "-t", "all", "-u", login, "-O", columns)]


def parse_status(replies: Sequence[Reply], jobs: Sequence[JobRef]) -> list[Record]:
    reply = replies[0]
    if not reply.ok or (reply.stdout and not reply.stdout.endswith(b"\n")):
        raise NoAnswer(reply.error)
    text = CLUSTER_HEADING.sub("", reply.text)
    lines = ([field.strip() for field in line.split("|", len(QUEUE_FIELDS))] for line in NEXT_RECORD.split(text))
    rows = [fields for fields in lines if len(fields) > len(QUEUE_FIELDS) and fields[1].isdecimal()]
    if not rows and (text.strip() or "error" in reply.error):
        raise NoAnswer(reply.error or text[:200])
    return [record for fields in rows for record in _queue_records(fields)]


def _queue_records(fields: Sequence[str]) -> list[Record]:
    first_part, job_id, tasks, word, reason, code, queue, _, limit, start, end, nodes, script = fields
    if tasks == "N/A" and first_part.isdecimal() and first_part != job_id:
        return []  # A heterogeneous job goes by its first part, where the script runs.
    (state, reason), granted = _state_and_reason(word, reason), _granted(queue, limit)
    if state in (State.QUEUED, State.HELD):
        record = Record(
            job_id,
            state,
            reason=reason,
            expected_start=None if state is State.HELD else parse_moment(start),
            mark=find_mark(script),
            **granted,
        )
    else:
        record = _record(job_id, word, _exit_code(code), nodes, start, end, mark=find_mark(script), **granted)
    return _for_each_task(record, tasks.replace("N/A", ""))


@lru_cache(maxsize=256)
def _state_and_reason(word: str, reason: str) -> tuple[State, str]:
    state = STATES.get(word, State.RUNNING)
    is_held = state is State.QUEUED and HELD_REASON.search(reason)
    return State.HELD if is_held else state, "" if reason == "None" else reason


def survey_command() -> str:
    return PLAIN + command("squeue", "-h", "-a", "-O", "ArrayJobID:|,ArrayTaskID:|,State:|,Reason:|")


def parse_survey(reply: Reply) -> Iterator[Entry]:
    if not reply.ok:
        raise NoAnswer(reply.error)
    for job_id, task, word, said in SURVEY_LINE.findall(reply.text):
        state, reason = _state_and_reason(word, said.strip())
        yield Entry(job_id, state, int(task) if task else None, None if state is State.RUNNING else reason)


@lru_cache(maxsize=256)
def _granted(queue: str, limit: str) -> dict[str, Any]:
    granted: dict[str, Any] = {} if "," in queue else {"queue": queue}
    with suppress(ValueError):  # NOT_SET or Partition_Limit.
        granted["walltime_seconds"] = parse_time(limit)
    return granted


def _exit_code(text: str) -> int | None:
    """From `code:signal`, or from the wait status that squeue printed before release 23.02."""
    found = EXIT_CODE.fullmatch(text)
    if not found or found[2] is None:
        return found and exit_code_of(int(found[1]))
    return int(found[1]) or (128 + int(found[2]) if int(found[2]) else 0)


def accounting_command(login: str, jobs: Sequence[JobRef]) -> str:
    ids = ",".join(job.job_id for job in jobs if job.job_id)
    return f"{PLAIN}SLURM_BITSTR_LEN=0 {sacct('-nP', '-X', '-u', login, '-o', ACCOUNTING_FIELDS, '-j', ids)}"


def sacct(*words: str) -> str:
    """It is the one command that does not read the cluster from the environment."""
    return command("timeout", 20, "sacct", *words) + ' ${SLURM_CLUSTERS:+"--clusters=$SLURM_CLUSTERS"}'


def parse_accounting(reply: Reply, jobs: Sequence[JobRef]) -> list[Record]:
    records: list[Record] = []
    for job_id, tasks, word, code, start, end, nodes in ACCOUNTING_LINE.findall(reply.text):
        records += _for_each_task(_record(job_id, word, _exit_code(code), nodes, start, end), tasks)
    return records


def _record(job_id: str, word: str, exit_code: int | None, nodes: str, start: str, end: str, **more: Any) -> Record:
    state = STATES.get(word, State.RUNNING)
    has_run = state not in (State.QUEUED, State.HELD) and nodes not in ("", "None assigned", "n/a")
    return Record(
        job_id,
        state,
        exit_code=0 if state is State.COMPLETED else (exit_code or None) if word == "FAILED" else None,
        reason=word if word in TELLING_STATES else "",
        nodes=nodes if has_run else "",
        started_at=parse_moment(start) if has_run else None,
        ended_at=None if state.is_active else parse_moment(end),
        **more,
    )


def _for_each_task(record: Record, tasks: str) -> list[Record]:
    if not tasks:
        return [record]
    try:
        return [replace(record, task_number=number) for number in Array.parse(tasks).indices]
    except ValueError:
        return []


@lru_cache(maxsize=1024)
def parse_moment(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).replace(tzinfo=UTC)
    except ValueError:  # N/A, Unknown or None.
        return None


def cancel_command(job: JobRef) -> str:
    return PLAIN + command("scancel", job.job_id or "")


def hold_command(job: JobRef) -> str:
    return command("scontrol", "uhold", job.job_id or "")


def release_command(job: JobRef) -> str:
    return command("scontrol", "release", job.job_id or "")


def record_command(job: JobRef) -> str:
    fields = "JobID%20,State%20,ExitCode,Partition,Account,AllocTRES%50,Start,End,Elapsed,MaxRSS,NodeList"
    job_id = job.job_id or ""
    return f"{command('scontrol', 'show', 'job', job_id)} || {sacct('-o', fields, '-j', job_id)}"
