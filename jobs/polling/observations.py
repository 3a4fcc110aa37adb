"""What one poll has seen of one job, and the changes that follow from it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Max, Min
from django.utils import timezone

from clusters.schedulers import status
from clusters.schedulers.registry import SCHEDULERS
from clusters.schedulers.status import Record
from clusters.transport.shell import printable
from jobs import lifecycle, news
from jobs.models import Job, Run, Task
from jobs.remote.exit_files import ExitFile
from jobs.states import BADLY_ENDED, ENDED, SCHEDULED, State
from jobs.verdicts import PATIENCE, Evidence, Verdict, judge, judge_array

Index = int | None  # None for a job that is not an array.
MAX_NODES_NAMED = 50
TASKS_A_QUERY = 5000


class Observation:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.runner = ""  # The id in the job's run marker, if that was read.
        self.is_on_record = False
        self._began = timezone.now()
        tasks: list[Task] = job.active_tasks  # type: ignore[attr-defined]
        self._runs: dict[Index, Run] = {task.index: task for task in tasks} if job.is_array else {None: job}
        self._index_of: dict[int | None, Index] = {task.number: task.index for task in tasks}
        if sum((job.task_counts or {}).values()) <= 1:  # A scheduler may run an array of one as a plain job.
            self._index_of[None] = next(iter(self._runs), None)
        self._listed: dict[Index, Record] = {}
        self._accounted: dict[Index, Record] = {}
        self._files: dict[Index, ExitFile] | None = None
        self._has_twin = False

    def see(self, records: Sequence[Record], *, has_twin: bool) -> None:
        self._listed, self._has_twin = self._by_index(records), has_twin

    def learn(self, accounted: Sequence[Record], runner: str, files: dict[Index, ExitFile] | None) -> None:
        self._accounted, self.runner, self._files = self._by_index(accounted), runner, files

    @property
    def is_listed(self) -> bool:
        return any(record.state.is_active for record in self._listed.values())

    @property
    def has_missing(self) -> bool:
        return len(self._listed) < len(self._runs)

    @property
    def doubts(self) -> list[Index]:
        """The runs whose exit files have something to add."""
        return [
            index
            for index in self._runs
            if index not in self._listed or self._listed[index].state is status.State.FAILED
        ]

    @property
    def is_doubtful(self) -> bool:
        return self._has_twin or bool(self.doubts)

    @property
    def is_overdue(self) -> bool:
        """Whether this poll would give a run up as unknown."""
        return any(self._missing_for(run) >= PATIENCE for run in self._runs.values())

    def apply(self) -> bool:
        """Returns whether anything that users see has changed."""
        job = self.job
        if self.runner and self.runner != job.scheduler_id:
            # The scheduler made two jobs of one call, and the other one has the right to run.
            job.row().filter(state__in=SCHEDULED).update(scheduler_id=self.runner, missing_since=None)
            self._listed = {}
            news.tell(job)
            return True
        self._note_what_was_granted()
        verdicts = {index: judge(self._evidence(index, run)) for index, run in self._runs.items()}
        if job.is_array:
            return self._apply_to_array(verdicts)
        return _apply_to_job(job, job.behaviour.judge(job, verdicts[None]))

    def _note_what_was_granted(self) -> None:
        """The scheduler may have chosen the queue and the time, or an administrator may have changed them."""
        job, record = self.job, next(iter(self._listed.values()), None)
        told = {"queue": printable(record.queue)[:100], "walltime_seconds": record.walltime_seconds} if record else {}
        request = job.request | {name: value for name, value in told.items() if value}
        if request != job.request or told.get("queue") not in (None, "", job.queue_name):
            job.request, job.queue_name = request, str(told["queue"] or job.queue_name)
            job.row().update(request=job.request, queue_name=job.queue_name)
            news.tell(job)

    def _by_index(self, records: Iterable[Record]) -> dict[Index, Record]:
        marks = (None, self.job.behaviour.mark(self.job.ref))
        ours = [record for record in records if record.mark in marks]
        return {self._index_of[record.task_number]: record for record in ours if record.task_number in self._index_of}

    def _evidence(self, index: Index, run: Run) -> Evidence:
        job, file = self.job, (self._files or {}).get(index)
        may_have_been_stopped = self._files is not None and not (file and file.ended_by_itself)
        return Evidence(
            self._listed.get(index),
            self._accounted.get(index),
            file,
            looked_at_exit_file=self._files is not None and job.behaviour.has_wrapper,
            # A cancel that may never have arrived does not outrank a script that ended by itself.
            cancel_was_sent=job.cancel_was_taken or bool(job.cancel_sent_at and may_have_been_stopped),
            walltime_seconds=self.job.request.get("walltime_seconds"),
            created_at=self.job.created_at,
            missing_for=self._missing_for(run),
            accounting_lag=timedelta(seconds=SCHEDULERS[self.job.scheduler].accounting_lag_seconds),
            deserves_patience=self.is_on_record or self._files is None,
        )

    def _missing_for(self, run: Run) -> timedelta:
        return self._began - run.missing_since if run.missing_since else timedelta(0)

    def _apply_to_array(self, verdicts: dict[Index, Verdict | None]) -> bool:
        job, now = self.job, timezone.now()
        changes = {
            run.pk: fields for index, run in self._runs.items() if (fields := _changes(run, verdicts[index], now))
        }
        known = [verdict for verdict in verdicts.values() if verdict]
        waiting = next((verdict for verdict in known if verdict.state in (State.QUEUED, State.HELD)), None)
        detail = waiting.detail if waiting else ""
        expected_start = min((verdict.expected_start for verdict in known if verdict.expected_start), default=None)
        if not changes and detail == job.detail and expected_start == job.expected_start and self._runs:
            return False
        with transaction.atomic():
            _update_tasks(changes)
            lifecycle.count_tasks(job)
            times = job.tasks.aggregate(started_at=Min("started_at"), ended_at=Max("ended_at"))
            state = judge_array(job.task_counts or {}, job.cancel_sent_at is not None, times["started_at"] is not None)
            failed = job.tasks.filter(state=State.FAILED).first() if state is State.FAILED else None
            nodes = job.tasks.exclude(nodes="").order_by("nodes").values_list("nodes", flat=True).distinct()
            verdict = Verdict(
                state,
                exit_code=failed.exit_code if failed else 0 if state is State.COMPLETED else None,
                cause="dependency_failed" if any(each.cause == "dependency_failed" for each in known) else "",
                detail=detail,
                nodes=",".join(nodes[:MAX_NODES_NAMED]),
                started_at=times["started_at"],
                ended_at=times["ended_at"] if state in ENDED else None,
                expected_start=expected_start,
            )
            _apply_to_job(job, verdict)
            news.tell(job)
        return any("state" in fields for fields in changes.values())


def _update_tasks(changes: dict[int, dict[str, Any]]) -> None:
    """Tasks that have changed alike, as when a whole array is held or cancelled, share a query."""
    alike = defaultdict(list)
    for pk, fields in changes.items():
        alike[tuple(fields.items())].append(pk)
    for items, pks in alike.items():
        for start in range(0, len(pks), TASKS_A_QUERY):
            Task.objects.filter(pk__in=pks[start : start + TASKS_A_QUERY], state__in=SCHEDULED).update(**dict(items))


def _changes(run: Run, verdict: Verdict | None, now: datetime) -> dict[str, Any]:
    if verdict is None:
        return {} if run.missing_since else {"missing_since": now}
    is_waiting = verdict.state in (State.QUEUED, State.HELD)
    started_at = verdict.started_at or run.started_at or (now if verdict.state is State.RUNNING else None)
    fields = {
        "state": verdict.state,
        "exit_code": verdict.exit_code,
        "nodes": "" if is_waiting else printable(verdict.nodes) or run.nodes,
        "started_at": None if is_waiting else started_at,
        "ended_at": (verdict.ended_at or now) if verdict.state in ENDED else None,
        "missing_since": None,
    }
    if isinstance(run, Task):
        fields["reason"] = printable(verdict.detail)[:200] if verdict.state in BADLY_ENDED else ""
    else:
        fields["expected_start"] = verdict.expected_start
    return {name: value for name, value in fields.items() if value != getattr(run, name)}


def _apply_to_job(job: Job, verdict: Verdict | None) -> bool:
    fields = _changes(job, verdict, timezone.now())
    if verdict and verdict.state is State.CANCELLED and not (job.behaviour.has_terminal and verdict.cause):
        verdict = _with_cause_of_cancel(job, verdict)
    detail = printable(verdict.detail)[:2000] if verdict else job.detail
    if verdict and "state" in fields:
        return lifecycle.move(job, fields.pop("state"), cause=verdict.cause, detail=detail, **fields)
    if fields or detail != job.detail:
        job.row().filter(state=job.state).update(detail=detail, **fields)
        news.tell(job)
    return "missing_since" in fields


def _with_cause_of_cancel(job: Job, verdict: Verdict) -> Verdict:
    if job.events.filter(code="cancel_requested").exists():
        return replace(verdict, cause="by_user")
    other = lifecycle.failed_predecessor(job)
    return replace(verdict, cause="dependency_failed", detail=other.name) if other else verdict
