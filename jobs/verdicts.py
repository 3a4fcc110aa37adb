"""How a job or task stands, from the evidence. Pure.

In order of trust: the scheduler's word or its accounting, a cancel that the portal sent, and the exit file, since a
cancelled job can write 0 and a killed one writes nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from clusters.schedulers.status import Record
from jobs.remote.exit_files import ExitFile
from jobs.states import ACTIVE, State

PATIENCE = timedelta(minutes=2)  # Accounting and NFS both lag.
LONG_PATIENCE = timedelta(minutes=30)
CLOCK_SLACK = timedelta(minutes=5)
KILLED = (137, 143)


@dataclass(frozen=True)
class Evidence:
    listed: Record | None
    accounted: Record | None = None
    exit_file: ExitFile | None = None
    looked_at_exit_file: bool = False
    cancel_was_sent: bool = False
    walltime_seconds: int | None = None
    created_at: datetime | None = None
    missing_for: timedelta = timedelta(0)
    accounting_lag: timedelta = timedelta(0)
    # The scheduler still describes it when asked by id, or the disk with its exit file cannot be read for now.
    deserves_patience: bool = False


@dataclass(frozen=True)
class Verdict:
    state: State
    exit_code: int | None = None
    cause: str = ""
    detail: str = ""
    nodes: str = ""
    started_at: datetime | None = None
    ended_at: datetime | None = None
    expected_start: datetime | None = None


def judge(evidence: Evidence) -> Verdict | None:
    """None while the job is missing and it is too early to say."""
    listed, file = evidence.listed, evidence.exit_file or ExitFile()
    if listed and listed.state.is_active:  # Even with an exit file: it may have been requeued.
        verdict = Verdict(State(listed.state), detail=listed.reason, nodes=listed.nodes, started_at=listed.started_at)
        return replace(verdict, expected_start=listed.expected_start)
    if file.skipped:
        return Verdict(State.CANCELLED, cause="dependency_failed")

    accounted = evidence.accounted if _is_ours(evidence.accounted, evidence) else None
    word = listed or (accounted if accounted and not accounted.state.is_active else None)
    if word:
        state, exit_code, cause = _by_scheduler(word, file, evidence)
        started_at, ended_at = word.started_at or file.started_at, word.ended_at or file.ended_at
        return Verdict(state, exit_code, cause, word.reason, word.nodes or file.node, started_at, ended_at)

    ended_at = file.ended_at or file.signalled_at
    if evidence.cancel_was_sent:
        state = State.CANCELLED
    elif _ran_out_of_time(file, evidence.walltime_seconds):
        state = State.TIMEOUT
    elif file.signalled_at:
        state = State.CANCELLED
    elif (file.exit_code or 0) > 128 and evidence.missing_for < evidence.accounting_lag:
        return None  # The signal may have been a soft time limit.
    elif file.exit_code is not None:
        state = State.FAILED if file.exit_code else State.COMPLETED
        return Verdict(state, file.exit_code, nodes=file.node, started_at=file.started_at, ended_at=ended_at)
    elif evidence.missing_for >= (LONG_PATIENCE if accounted or evidence.deserves_patience else PATIENCE):
        state = State.UNKNOWN
    else:
        return None
    return Verdict(state, nodes=file.node, started_at=file.started_at, ended_at=ended_at)


def judge_array(counts: Mapping[str, int], cancel_was_sent: bool, has_started: bool) -> State:
    if State.RUNNING in counts or (has_started and State.QUEUED in counts):
        return State.RUNNING
    if waiting := [state for state in (State.QUEUED, State.HELD) if state in counts]:
        return waiting[0]
    assert not counts.keys() & set(ACTIVE)
    if cancel_was_sent and State.CANCELLED in counts:
        return State.CANCELLED
    worst_first = (State.FAILED, State.TIMEOUT, State.CANCELLED, State.UNKNOWN, State.COMPLETED)
    return next(state for state in worst_first if state in counts)


def _by_scheduler(word: Record, file: ExitFile, evidence: Evidence) -> tuple[State, int | None, str]:
    state = State(word.state)
    if state is not State.FAILED:
        return state, 0 if state is State.COMPLETED else None, ""
    # To some schedulers a cancelled job is just a killed one. And they may take a cancel that comes too late.
    if evidence.cancel_was_sent and not file.ended_by_itself:
        return State.CANCELLED, None, ""
    never_started = evidence.looked_at_exit_file and not file.started_at
    # The file has the true code where the wrapper had to hide it from the scheduler.
    return state, file.exit_code or word.exit_code, "never_started" if never_started else ""


def _ran_out_of_time(file: ExitFile, walltime_seconds: int | None) -> bool:
    stopped_at = file.signalled_at or (file.ended_at if file.exit_code in KILLED else None)
    if not (stopped_at and file.started_at and walltime_seconds):
        return False
    return reaches_limit(stopped_at - file.started_at, walltime_seconds)


def reaches_limit(used: timedelta, walltime_seconds: int) -> bool:
    """Nearly is enough, since the scheduler's clock starts before ours."""
    return used.total_seconds() >= walltime_seconds - min(60, walltime_seconds / 10) - 1


def _is_ours(record: Record | None, evidence: Evidence) -> bool:
    """Accounting may hold an earlier or a later job with the same id."""
    if record is None:
        return False
    ended_at = evidence.exit_file.ended_at if evidence.exit_file else None
    is_earlier = record.ended_at and evidence.created_at and record.ended_at < evidence.created_at - CLOCK_SLACK
    is_later = record.started_at and ended_at and record.started_at > ended_at + CLOCK_SLACK
    return not (is_earlier or is_later)
