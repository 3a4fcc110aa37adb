"""oarstat, and the commands that act on a job. oarstat reads the database, so it answers while the server is down."""

import re
from collections.abc import Collection, Sequence

from clusters.schedulers import status
from clusters.schedulers.oar import queries
from clusters.schedulers.oar.launch import PLACE
from clusters.schedulers.oar.queries import UNFINISHED, Entry, list_of, number_of, text_of, time_of
from clusters.schedulers.oar.reasons import message_of, reason_of
from clusters.schedulers.reports import Usage
from clusters.schedulers.status import JobRef, NoAnswer, Record, State, exit_code_of
from clusters.schedulers.submission import find_mark
from clusters.transport.shell import Reply, command

# Any other unfinished state (Launching, Running, Suspended, Finishing and so on) has its nodes.
WAITING = {"Waiting": State.QUEUED, "toAckReservation": State.QUEUED, "toError": State.QUEUED, "Hold": State.HELD}
ENDED = ("Terminated", "Error")
# Events that come with any end, and so explain none.
ROUTINE_EVENT = re.compile(r"SWITCH_INTO|SEND_KILL|FRAG_JOB|HOLD_|RESUME_|SCHEDULER_PRIORITY|USER_.*NOTIFICATION")
JOBS_PER_QUERY = 200  # One argument may hold 128 KiB.
TASKS_IN_RECORD = 20
JOBS_WITH_PLANS = 20
TASKS_WITH_USAGE = 500  # oarstat runs as OAR's user, out of the reach of `timeout`.


def status_commands(login: str, jobs: Sequence[JobRef]) -> list[str]:
    waiting = f"job_user = {queries.literal(login)} AND state = 'Waiting'"
    firsts = f"SELECT MIN(job_id) FROM jobs WHERE {waiting} GROUP BY array_id"
    plans = command("oarstat", "-J", "-f", "--sql", f"job_id IN ({firsts}) ORDER BY job_id LIMIT {JOBS_WITH_PLANS}")
    # Only -f has the planned start, and it is slow. So it is asked about the next task of a few jobs, and may fail.
    return [
        f"listing=$({command('oarstat', '-J', '-u', login)}); status=$?; printf '%s\\n' \"$listing\"\n"
        # For no jobs OAR 2 prints nothing, and OAR 3 `{}`, in which no job's form gives it away.
        f"[[ -z $listing || $listing == *'\"state\"'* ]] || {queries.ONLY_OAR_2}\n"
        f"[[ $listing == *'\"Waiting\"'* ]] && plans=$({plans} 2>/dev/null) && [[ $plans == '{{'*'}}' ]] &&\n"
        "    printf '%s\\n' \"$plans\"\n"
        "exit $status"
    ]


def parse_status(replies: Sequence[Reply], jobs: Sequence[JobRef]) -> list[Record]:
    entries = queries.entries(replies[0])
    is_empty = "".join(replies[0].text.split()) in ("", "{}")
    if not is_empty and not any(text_of(entry, "state") for entry in entries.values()):
        raise NoAnswer(replies[0].text[:200])
    return _records(entries, jobs)


def survey_command() -> str:
    return "oarstat -J"


def parse_survey(reply: Reply) -> list[status.Entry]:
    return [status.Entry(each.job_id, each.state, each.task_number) for each in _records(queries.entries(reply), [])]


def accounting_command(login: str, jobs: Sequence[JobRef]) -> str:
    return _ask_about_ended(login, jobs)


def usage_command(login: str, jobs: Sequence[JobRef]) -> str:
    return _ask_about_ended(login, jobs, f" ORDER BY job_id LIMIT {TASKS_WITH_USAGE}")


def parse_usage(reply: Reply) -> dict[tuple[str, int | None], Usage]:
    """OAR measures neither CPU time nor memory."""
    return {
        (record.job_id, record.task_number): Usage(int((record.ended_at - record.started_at).total_seconds()))
        for record in parse_accounting(reply, [])
        if record.started_at and record.ended_at and record.ended_at >= record.started_at
    }


def _ask_about_ended(login: str, jobs: Sequence[JobRef], limit: str = "") -> str:
    known = [job for job in jobs if job.job_id]
    lines = []
    for start in range(0, len(known), JOBS_PER_QUERY):
        some = known[start : start + JOBS_PER_QUERY]
        ids = queries.numbers(job.job_id for job in some)
        arrays = (f"({queries.parts_of(job.job_id, job.token, job.attempt)})" for job in some if job.is_array)
        wanted = " OR ".join((f"job_id IN ({ids})", f"array_id IN ({ids})", *arrays))
        # Only -f has the exit code and the events. It is slow, so it is spared the tasks that the listing shows.
        condition = f"job_user = {queries.literal(login)} AND state IN ('Terminated','Error','toError') AND ({wanted})"
        lines.append(command("oarstat", "-J", "-f", "--sql", condition + limit))
    return " && ".join(lines) or "true"


def parse_accounting(reply: Reply, jobs: Sequence[JobRef]) -> list[Record]:
    try:
        return _records(queries.entries(reply), jobs)
    except NoAnswer:
        return []


def _records(entries: dict[str, Entry], jobs: Sequence[JobRef]) -> list[Record]:
    """One for each job or task: of the copies that OAR has resubmitted, the newest."""
    # A plain job is an array of one. So a job that is not yet followed is an array if it has a second task.
    arrays = {text_of(entry, "array_id") for entry in entries.values() if (number_of(entry, "array_index") or 1) > 1}
    arrays -= {job.job_id for job in jobs}
    arrays |= {job.job_id for job in jobs if job.job_id and job.is_array}
    records = {}
    for own_id in sorted((key for key in entries if re.fullmatch("[0-9]{1,10}", key)), key=int):
        if record := _record(own_id, entries, arrays):
            records[record.job_id, record.task_number] = record
    return list(records.values())


def _record(own_id: str, entries: dict[str, Entry], arrays: Collection[str]) -> Record | None:
    entry = entries[own_id]
    word = text_of(entry, "state")
    outcome = _end(entry) if word in ENDED else (WAITING.get(word, State.RUNNING), None, reason_of(entry, entries))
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
        started_at=time_of(entry, "startTime") if nodes else None,
        ended_at=None if state.is_active else time_of(entry, "stopTime"),
        expected_start=time_of(entry, "scheduledStart") if word == "Waiting" else None,
        mark=find_mark(text_of(entry, "command")) if "command" in entry else None,
        queue=text_of(entry, "queue"),
        walltime_seconds=number_of(entry, "walltime"),
    )


def _identity(own_id: str, entry: Entry, arrays: Collection[str]) -> tuple[str, int | None]:
    array_id, index = str(number_of(entry, "array_id") or own_id), number_of(entry, "array_index") or 1
    launched = text_of(entry, "command")
    if place := PLACE.search(launched):
        return (place[1] if int(place[1]) else array_id), int(place[2]) + index
    if find_mark(launched):
        return array_id, None
    return array_id, index if array_id in arrays or index > 1 else None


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
    return State.FAILED, exit_code or None, telling[0] if telling else message_of(entry)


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
