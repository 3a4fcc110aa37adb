"""qacct: what became of the jobs that qstat has forgotten."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from clusters.schedulers.gridengine.status import PLAIN
from clusters.schedulers.gridengine.values import parse_number
from clusters.schedulers.status import JobRef, Record, State
from clusters.transport.shell import Reply, command, quote

# Values of `failed` after which the job goes back to the queue. Such a record would pass for the job's end during the
# 15 s that the true one takes to be written.
RUNS_AGAIN = (*range(1, 12), *range(24, 37), 38)
LIMIT_ENFORCED = 37  # Of time, CPU time or memory: it does not say which.
KILLED = 100
SOFT_LIMIT_STATUS = 138  # SIGUSR1, which s_rt sends.
SLACK_SECONDS = 2
TIME_FORMATS = ("%a %b %d %H:%M:%S %Y", "%m/%d/%Y %H:%M:%S.%f", "%Y-%m-%d %H:%M:%S.%f")
KEEP_JOBS = """'
BEGIN { split(ids, list, ","); for (n in list) wanted[list[n]] }
/^====/ { keep = 0 }
$1 == "hostname" { host = $0 }
$1 == "jobnumber" && $2 in wanted { keep = 1; print "===="; print host }
keep && /^(jobnumber|(pe_)?taskid|(start|end)_time|failed|deleted_by|exit_status|ru_wallclock|category) /'"""


def accounting_command(login: str, jobs: Sequence[JobRef]) -> str:
    """qacct takes one id and reads its whole file each time. So for several jobs it is asked once, for all."""
    ids = sorted({job.job_id for job in jobs if job.job_id})
    if not ids:
        return "true"
    # Without -m, the ranks of a parallel job have records that look like the job's own. Not every version has it.
    masters = r"$(qacct -help 2>&1 | sed -n 's/^ *\[-m\] .*/-m/p')"
    ask = command("-o", login, "-j", *(ids if len(ids) == 1 else ()))
    return f"{PLAIN}timeout 30 qacct {masters} {ask} | awk -v ids={quote(','.join(ids))} {KEEP_JOBS}"


def parse_accounting(reply: Reply, jobs: Sequence[JobRef]) -> list[Record]:
    parts = re.split(r"^={4,}$", reply.text, flags=re.MULTILINE)
    entries = ({key: text.strip() for key, text in re.findall(r"(?m)^(\w+) (.*)\n", part)} for part in parts)
    return [record for entry in entries if (record := _record(entry))]


def was_killed(reason: str) -> bool:
    """qdel leaves this, and so does any other SIGKILL to the whole job."""
    return re.fullmatch(rf"failed {KILLED}\b.*, exit_status 137\b.*", reason) is not None


def _record(entry: Mapping[str, str]) -> Record | None:
    job_id = entry.get("jobnumber", "")
    failed, status = _number(entry.get("failed", "")), _number(entry.get("exit_status", ""))
    if not job_id.isdecimal() or failed is None or status is None:
        return None
    if failed in RUNS_AGAIN or entry.get("pe_taskid", "NONE") != "NONE":
        return None
    state = _state(entry, failed, status)
    return Record(
        job_id,
        state,
        task_number=_number(entry.get("taskid", "")),
        exit_code=status if not failed and state in (State.COMPLETED, State.FAILED) else None,
        reason=" ".join(f"failed {entry['failed']}, exit_status {entry['exit_status']}".split()) if failed else "",
        nodes=entry.get("hostname", "").replace("UNKNOWN", ""),
        started_at=_time(entry.get("start_time", "")),
        ended_at=_time(entry.get("end_time", "")),
    )


def _state(entry: Mapping[str, str], failed: int, status: int) -> State:
    if not failed and not status:
        return State.COMPLETED
    elapsed = (_number(entry.get("ru_wallclock", "")) or 0) + SLACK_SECONDS
    hard, soft = (_limit(name, entry.get("category", "")) for name in ("h_rt", "s_rt"))
    if failed and "h_rt" in entry["failed"] and (failed != LIMIT_ENFORCED or elapsed >= hard):
        return State.TIMEOUT
    if (failed == KILLED and 0 < hard <= elapsed - SLACK_SECONDS) or (
        status == SOFT_LIMIT_STATUS and 0 < soft <= elapsed
    ):
        return State.TIMEOUT
    # Only some versions say who deleted a job. In the others, qdel looks like any SIGKILL.
    return State.FAILED if entry.get("deleted_by", "NONE") == "NONE" else State.CANCELLED


def _limit(name: str, category: str) -> float:
    """Zero if the job did not ask for one."""
    found = re.search(rf"[ ,]{name}=([^ ,]+)", category)
    try:
        return parse_number(found[1]) if found else 0
    except ValueError:
        return 0


def _number(text: str) -> int | None:
    found = re.match("[0-9]{1,10}", text)
    return int(found[0]) if found else None


def _time(text: str) -> datetime | None:
    for layout in TIME_FORMATS:
        with suppress(ValueError):
            time = datetime.strptime(text, layout).replace(tzinfo=UTC)
            return time if time.year > 1970 else None
    return None  # `-/-`, for a job that never started.
