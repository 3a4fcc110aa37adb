"""oarstat, and the commands that act on a job. oarstat reads the database, so it answers while the server is down."""

import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from clusters.schedulers.oar import queries
from clusters.schedulers.oar.launch import PLACE
from clusters.schedulers.oar.queries import UNFINISHED, Entry, list_of, number_of, text_of
from clusters.schedulers.status import JobRef, NoAnswer, Record, State, exit_code_of
from clusters.schedulers.submission import find_mark
from clusters.transport.shell import Reply, command

# Any other unfinished state (Launching, Running, Suspended, Finishing and so on) has its nodes.
WAITING = {"Waiting": State.QUEUED, "toAckReservation": State.QUEUED, "toError": State.QUEUED, "Hold": State.HELD}
ENDED = ("Terminated", "Error")
# Events that come with any end, and so explain none.
ROUTINE_EVENT = re.compile(r"SWITCH_INTO|SEND_KILL|FRAG_JOB|HOLD_|RESUME_|SCHEDULER_PRIORITY|USER_.*NOTIFICATION")
STATISTICS = re.compile(r"R=[0-9]+,W=")
JOBS_PER_QUERY = 200  # One argument may hold 128 KiB.
TASKS_IN_RECORD = 20


def status_commands(login: str, jobs: Sequence[JobRef]) -> list[str]:
    return [command("oarstat", "-J", "-u", login)]


def parse_status(replies: Sequence[Reply], jobs: Sequence[JobRef]) -> list[Record]:
    entries = queries.entries(replies[0])
    is_empty = "".join(replies[0].text.split()) in ("", "{}")
    if not is_empty and not any(text_of(entry, "state") for entry in entries.values()):
        raise NoAnswer(replies[0].text[:200])
    return _records(entries, jobs)


def accounting_command(login: str, jobs: Sequence[JobRef]) -> str:
    known = [job for job in jobs if job.job_id]
    lines = []
    for start in range(0, len(known), JOBS_PER_QUERY):
        some = known[start : start + JOBS_PER_QUERY]
        ids = queries.numbers(job.job_id for job in some)
        arrays = (f"({queries.parts_of(job.job_id, job.token, job.attempt)})" for job in some if job.is_array)
        wanted = " OR ".join((f"job_id IN ({ids})", f"array_id IN ({ids})", *arrays))
        # Only -f has the exit code and the events. It is slow, so it is spared the tasks that the listing shows.
        condition = f"job_user = {queries.literal(login)} AND state IN ('Terminated','Error','toError') AND ({wanted})"
        lines.append(command("oarstat", "-J", "-f", "--sql", condition))
    return " && ".join(lines) or "true"


def parse_accounting(reply: Reply, jobs: Sequence[JobRef]) -> list[Record]:
    try:
        return _records(queries.entries(reply), jobs)
    except NoAnswer:
        return []


def _records(entries: dict[str, Entry], jobs: Sequence[JobRef]) -> list[Record]:
    """One for each job or task: of the copies that OAR has resubmitted, the newest."""
    arrays = {job.job_id for job in jobs if job.is_array}
    records = {}
    for own_id in sorted((key for key in entries if re.fullmatch("[0-9]{1,10}", key)), key=int):
        if record := _record(own_id, entries[own_id], arrays):
            records[record.job_id, record.task_number] = record
    return list(records.values())


def _record(own_id: str, entry: Entry, arrays: Collection[str | None]) -> Record | None:
    word = text_of(entry, "state")
    outcome = _end(entry) if word in ENDED else (WAITING.get(word, State.RUNNING), None, _why_not_running(entry))
    if not word or outcome is None:
        return None
    state, exit_code, reason = outcome
    job_id, task_number = _identity(own_id, entry, arrays)
    nodes = [] if word in WAITING else list_of(entry, "assigned_network_address")
    return Record(
        job_id,
        state,
        task_number=task_number,
        exit_code=exit_code,
        reason=reason,
        nodes=",".join(dict.fromkeys(text_of({"node": node}, "node") for node in nodes)),
        started_at=_time(entry, "startTime") if nodes else None,
        ended_at=None if state.is_active else _time(entry, "stopTime"),
        mark=find_mark(text_of(entry, "command")) if "command" in entry else None,
    )


def _identity(own_id: str, entry: Entry, arrays: Collection[str | None]) -> tuple[str, int | None]:
    array_id, index = str(number_of(entry, "array_id") or own_id), number_of(entry, "array_index") or 1
    launched = text_of(entry, "command")
    if place := PLACE.search(launched):
        return (place[1] if int(place[1]) else array_id), int(place[2]) + index
    if find_mark(launched):
        return array_id, None
    return (array_id, index) if array_id in arrays else (own_id, None)


def _end(entry: Entry) -> tuple[State, int | None, str] | None:
    """`Terminated` is any exit, and `Error` any kill. None if the entry does not say which."""
    wait_status, stopped = number_of(entry, "exit_code"), number_of(entry, "stopTime")
    exit_code = None if wait_status is None else exit_code_of(wait_status)
    if entry["state"] == "Terminated" and exit_code is not None:
        return (State.FAILED if exit_code else State.COMPLETED), exit_code, ""
    events = [
        text_of(event, "type")
        for event in list_of(entry, "events")
        # oardel leaves its event on a job that has already ended, too.
        if isinstance(event, dict)
        and not (stopped and event.get("type") == "FRAG_JOB_REQUEST" and (number_of(event, "date") or 0) > stopped)
    ]
    if "WALLTIME" in events:
        return State.TIMEOUT, None, ""
    if entry["state"] == "Terminated" or "events" not in entry:
        return None
    if "BESTEFFORT_KILL" in events:
        return State.CANCELLED, None, "BESTEFFORT_KILL"
    if "FRAG_JOB_REQUEST" in events:
        return State.CANCELLED, None, ""
    telling = [event for event in events if not ROUTINE_EVENT.match(event)]
    return State.FAILED, exit_code or None, telling[0] if telling else _message(entry)


def _why_not_running(entry: Entry) -> str:
    state = text_of(entry, "state")
    return _message(entry) if state in ("Waiting", "toError") else state if state == "Suspended" else ""


def _message(entry: Entry) -> str:
    message = text_of(entry, "message")
    return "" if STATISTICS.match(message) else message


def _time(entry: Entry, key: str) -> datetime | None:
    epoch = number_of(entry, key)
    return datetime.fromtimestamp(epoch, UTC) if epoch and epoch > 0 else None


def cancel_command(job: JobRef) -> str:
    # Last first: deleting a task of a throttled array frees the one behind it.
    return command("oardel", "--sql", f"{UNFINISHED} AND {_parts(job)} ORDER BY job_id DESC")


def hold_command(job: JobRef) -> str:
    return command("oarhold", "--sql", f"state = 'Waiting' AND {_parts(job)}")


def release_command(job: JobRef) -> str:
    return command("oarresume", "--sql", f"state = 'Hold' AND {_parts(job)}")


def record_command(job: JobRef) -> str:
    return command("oarstat", "-f", "--sql", f"{_parts(job)} ORDER BY job_id LIMIT {TASKS_IN_RECORD}")


def _parts(job: JobRef) -> str:
    return queries.parts_of(job.job_id, job.token, job.attempt)
