"""qstat, tracejob, and the commands that act on a job."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from clusters.schedulers.pbs import records
from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.pbs.listing import trim_command
from clusters.schedulers.pbs.reasons import STRANDED
from clusters.schedulers.status import Entry, JobRef, NoAnswer, Record, State
from clusters.transport.shell import Reply, command, quote

PLAIN = "set -o pipefail; unset PBS_QSTAT_EXECONLY; export TZ=UTC LC_ALL=C; "
TRIM = trim_command(records.ATTRIBUTES)
JUST_ENDED = re.compile(r"qstat: (Unknown Job Id|\S+ Job has finished)")
ACTION_SECONDS = 20  # Torque may never answer a qdel of an array.
TRACE_SECONDS = 10
# The id, with its task's index; the name, owner and CPU time; the state; the queue.
SURVEY_LINE = re.compile(r"^([0-9]+)(?:\[([0-9]{1,9})\])?(?:[.*]\S*)? .* ([A-Z]) \S+ *$", re.MULTILINE)
TRACE_LINE = re.compile(r"^Job: ([0-9]+)\b|^\S+ \S+ +S +(?:(Job Run at)|Exit_status=(-?[0-9]{1,9})\b)", re.MULTILINE)


def full_id(job_id: str | None, is_array: bool) -> str:
    return f"{job_id or ''}[]" if is_array else job_id or ""


def status_command(login: str, dialect: Dialect) -> str:
    if dialect is TORQUE:
        return f"{PLAIN}{command('qstat', '-t', '-f', '-u', login)} | {TRIM}"
    # OpenPBS ignores -f beside -u. With -x it would list nothing where history is off.
    return f"{PLAIN}{command('qselect', '-u', login)} | xargs -r qstat -t -f | {TRIM}"


def parse_status(reply: Reply, dialect: Dialect) -> list[Record]:
    errors = [line for line in reply.error.split("\n") if line]
    troubles = [line for line in errors if not JUST_ENDED.match(line)]
    if any(line.startswith(("qstat:", "qselect:")) for line in troubles) or (not reply.ok and (troubles or not errors)):
        raise NoAnswer(reply.error)
    if reply.stdout.strip() and not (b"Job Id: " in reply.stdout and reply.stdout.endswith(b"\n\n")):
        raise NoAnswer(reply.error or reply.text[-200:])
    found = list(records.parse(reply.stdout, dialect))
    active = {record.job_id for record in found if record.state.is_active}
    return [
        replace(record, state=State.HELD, reason=f"{record.reason} {STRANDED}")
        if _is_stranded(record, active, dialect)
        else record
        for record in found
    ]


def survey_command() -> str:
    return f"{PLAIN}qstat -t"


def parse_survey(reply: Reply) -> Iterator[Entry]:
    if not reply.ok:
        raise NoAnswer(reply.error)
    for job_id, task, letter in SURVEY_LINE.findall(reply.text):
        if letter not in (*records.ENDED, records.MOVED):
            state = State.QUEUED if letter in records.WAITING else State.RUNNING
            yield Entry(job_id, state, int(task) if task else None)


def _is_stranded(record: Record, active: set[str], dialect: Dialect) -> bool:
    """OpenPBS never releases a job that waits for one deleted before it ran."""
    if dialect is TORQUE or record.state is not State.QUEUED or not record.reason.startswith("afterany:"):
        return False
    # A job from a shell may well wait for another user's, which is not listed.
    return record.mark != "" and not active.intersection(re.findall(r":([0-9]+)", record.reason))


def accounting_command(jobs: Sequence[JobRef], dialect: Dialect) -> str:
    """The job history where there is one, else the server's log, which only some login nodes have."""
    known = [job for job in jobs if job.job_id]
    trace = 'for job; do tracejob -n 2 -a -l -m "$job"; done | grep -aE "^Job: | S +(Job Run at|Exit_status=)"'
    plain_ids = [job.job_id or "" for job in known if not job.is_array]
    ask_log = command("timeout", TRACE_SECONDS, "bash", "-c", trace, "-", *plain_ids)
    if dialect is TORQUE or not known:
        return ask_log
    ask_history = command("qstat", "-x", "-t", "-f", *(full_id(job.job_id, job.is_array) for job in known))
    has_history = "[[ $(qstat -Bf) == *'job_history_enable = True'* ]]"
    return f"{PLAIN}if {has_history}; then {ask_history} | {TRIM}; else {ask_log}; fi"


def parse_accounting(reply: Reply, dialect: Dialect) -> list[Record]:
    whole = b"".join(reply.stdout.rpartition(b"\n\n")[:2])  # A record that is cut off may lack its exit status.
    return list(records.parse(whole, dialect)) or list(_traced(reply.text, dialect))


def _traced(text: str, dialect: Dialect) -> Iterator[Record]:
    statuses: dict[str, int] = {}
    job_id = ""
    for heading, started, status in TRACE_LINE.findall(text.rpartition("\n")[0]):
        job_id = heading or job_id
        if started:  # Again: the status before it is that of an earlier run.
            statuses.pop(job_id, None)
        elif status and job_id:
            statuses[job_id] = int(status)
    return (records.ending(job_id, status, dialect) for job_id, status in statuses.items())


def action_command(program: str, job: JobRef) -> str:
    return command("timeout", ACTION_SECONDS, program, full_id(job.job_id, job.is_array))


def record_command(job: JobRef, dialect: Dialect) -> str:
    job_id = quote(full_id(job.job_id, job.is_array))
    if dialect is not TORQUE:
        return f"qstat -f {job_id} 2>/dev/null || qstat -x -f {job_id}"
    if not job.is_array:
        return f"qstat -f {job_id}"
    # Asked for an array, Torque prints other jobs too.
    pick = command("awk", "-v", f"id={job.job_id}[]", "/^Job Id: / { keep = index($3, id) == 1 } keep")
    return f"set -o pipefail; qstat -f {job_id} | {pick}"
