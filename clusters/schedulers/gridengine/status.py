"""qstat, and the commands that act on a job."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from clusters.schedulers.gridengine.listing import field, jobs_of, named, task_ranges
from clusters.schedulers.gridengine.reasons import main_reason
from clusters.schedulers.gridengine.values import parse_number, whole
from clusters.schedulers.status import Entry, JobRef, NoAnswer, Record, State
from clusters.schedulers.submission import find_mark
from clusters.transport.shell import Reply, command

PLAIN = "export TZ=UTC LC_ALL=C; "
# `qstat -j` can print a line for each job and node. Only a few tell why a job waits.
KEEP_DETAILS = """awk '
/^job_number:/ { kept = 0; split("", full) }
/^(job_number|exec_file|owner|script_file):/ { print }
!/^(error reason|scheduling info:|                    )/ || /hard queue list/ { next }
/queue instance .* dropped because / {
    queue = $0; sub(/@.*/, "", queue); if (/it is (full|overloaded)/ && !full[queue]++) print; next
}
kept++ < 12'"""
ERROR = re.compile(r"^error reason +[0-9]+: +(?:.*?\[[0-9]+:[0-9]+\]: )?(.+)", re.MULTILINE)
SCHEDULING = re.compile(r"^(?:scheduling info: +| {20,})(\S.*)", re.MULTILINE)


@dataclass(frozen=True)
class Details:
    mark: str | None = None
    error: str = ""
    remarks: Sequence[str] = ()  # The scheduler's, on why it waits.


def status_commands(login: str, jobs: Sequence[JobRef]) -> list[str]:
    # -s is given so that a filter in ~/.sge_qstat cannot hide a job.
    listing = command("qstat", "-xml", "-u", login, "-s")
    ids = f"{listing} a | sed -n 's/.*<JB_job_number>\\([0-9]*\\)<.*/\\1/p' | sort -u | xargs -r -n 500 | tr ' ' ,"
    return [
        f"{PLAIN}{listing} a -r",
        f"{PLAIN}{ids} | xargs -r -n 1 qstat -j | {KEEP_DETAILS}",
        f"{PLAIN}{listing} hu",
    ]


def parse_status(replies: Sequence[Reply], jobs: Sequence[JobRef]) -> list[Record]:
    """The listing decides which jobs exist. The other replies only add to it."""
    listed = jobs_of(replies[0])
    details = _details(replies[1].text) if len(replies) > 1 else {}
    held: set[str] = set()
    with suppress(NoAnswer, IndexError):
        held = {field(job, "JB_job_number") for job in jobs_of(replies[2])}
    return [record for job in listed for record in _records(job, details, held)]


def survey_command() -> str:
    return f"{PLAIN}qstat -xml -u '*' -s a"


def parse_survey(reply: Reply) -> Iterator[Entry]:
    for job in jobs_of(reply):
        letters = field(job, "state")
        is_running = not {"E", "q", "w"} & set(letters)
        tasks = field(job, "tasks")
        state = State.RUNNING if is_running else State.HELD if "E" in letters else State.QUEUED
        yield Entry(field(job, "JB_job_number"), state, int(tasks) if tasks.isdecimal() else None)


def _details(text: str) -> dict[str, Details]:
    details = {}
    parts = re.split(r"^job_number: +([0-9]+) *$", text, flags=re.MULTILINE)
    for job_id, part in zip(parts[1::2], parts[2::2], strict=True):
        script, error = re.search(r"^script_file: +(.*)\n", part, re.MULTILINE), ERROR.search(part)
        is_interactive = "\nowner: " in part and "\nexec_file: " not in part
        details[job_id] = Details(
            mark=find_mark(script[1]) if script else "" if is_interactive else None,
            error=error[1] if error else "",
            remarks=SCHEDULING.findall(part, script.end() if script else 0),
        )
    return details


def _records(job: str, details: dict[str, Details], held: set[str]) -> Iterator[Record]:
    job_id, letters = field(job, "JB_job_number"), field(job, "state")
    more = details.get(job_id, Details())
    predecessors = re.findall(r"<(?:ad_)?predecessor_jobs>([0-9]+)<", job)
    if "E" in letters:
        record = Record(job_id, State.HELD, reason=f"{letters}: {more.error}" if more.error else letters)
    elif "q" not in letters and "w" not in letters:  # Also while held, suspended or being deleted.
        record = Record(
            job_id,
            State.RUNNING,
            reason="" if letters in ("r", "t") else letters,
            nodes=field(job, "queue_name").partition("@")[2],
            started_at=_time(field(job, "JAT_start_time")),
        )
    elif "h" not in letters:
        queues = re.findall("<hard_req_queue>([^<@]*)", job)
        record = Record(job_id, State.QUEUED, reason=main_reason(more.remarks, queues))
    elif predecessors and job_id not in held:  # A dependency reads hqw, as a hold does.
        record = Record(job_id, State.QUEUED, reason=f"hold_jid {','.join(predecessors)}")
    else:
        record = Record(job_id, State.HELD, reason=letters)
    queue = field(job, "queue_name").partition("@")[0]
    record = replace(record, mark=more.mark, queue=queue, walltime_seconds=_walltime(job))
    ranges = task_ranges(job)
    if not ranges:
        yield record
    for numbers in ranges:
        yield from (replace(record, task_number=number) for number in numbers)


def _walltime(job: str) -> int | None:
    with suppress(ValueError):
        return whole(parse_number(named(job, "hard_request").get("h_rt", "")))
    return None


def _time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).replace(tzinfo=UTC)
    except ValueError:
        return None


def _act(program: str, job: JobRef) -> str:
    return command(program, job.job_id or "") + " >&2"  # They report errors on stdout.


def cancel_command(job: JobRef) -> str:
    return _act("qdel", job)


def hold_command(job: JobRef) -> str:
    return _act("qhold", job)


def release_command(job: JobRef) -> str:
    """A job in the error state is shown as held, so releasing also lets that one try again."""
    return f"{command('qmod', '-cj', job.job_id or '')} >/dev/null 2>&1; {_act('qrls', job)}"


def record_command(job: JobRef) -> str:
    job_id = job.job_id or ""
    return f"{command('qstat', '-j', job_id)} 2>/dev/null || {command('timeout', 30, 'qacct', '-j', job_id)}"
