"""The jobs that a poll asks about. Most have not changed, and finding that out must cost next to nothing."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet, TextField
from django.db.models.functions import Cast

from clusters.models import Registration
from clusters.schedulers.status import JobRef, Record
from jobs import kinds
from jobs.models import Job, Task
from jobs.polling.observations import Observation
from jobs.states import SCHEDULED

# Even with the same word from the scheduler, these may have something to be done.
EVENTFUL = Q(task_counts__isnull=False) | Q(missing_since__isnull=False) | Q(cancel_requested_at__isnull=False)
IS_WAITED_ON = Exists(Job.objects.filter(registration=OuterRef("pk"), state__in=SCHEDULED))  # Of a registration.
AT_A_TIME = 5000


class Followed(NamedTuple):
    """A job as it stood before the scheduler was asked."""

    id: str
    scheduler_id: str
    attempt_number: int
    kind: str
    state: str
    detail: str
    nodes: str
    started_at: datetime | None
    expected_start: datetime | None
    queue_name: str
    request__walltime_seconds: int | None

    @property
    def ref(self) -> JobRef:
        return JobRef(self.scheduler_id, self.id.replace("-", ""), self.attempt_number)

    def is_as(self, records: Sequence[Record], ref: JobRef) -> bool:
        if len(records) != 1:
            return False
        record = records[0]
        return (
            (record.state, record.reason, record.expected_start) == (self.state, self.detail, self.expected_start)
            and record.mark in (None, kinds.KINDS[self.kind].mark(ref))
            and record.nodes in ("", self.nodes)
            and record.started_at in (None, self.started_at)
            and record.queue in ("", self.queue_name)
            and record.walltime_seconds in (None, self.request__walltime_seconds)
        )


def of(registration: Registration) -> tuple[list[Followed], list[Observation]]:
    """The plain jobs, and an observation for each of the others."""
    jobs = registration.jobs.filter(state__in=SCHEDULED).order_by()
    rows = jobs.annotate(text_id=Cast("pk", TextField()), is_eventful=EVENTFUL)
    found = list(rows.values_list("is_eventful", "text_id", *Followed._fields[1:]))
    eventful = [row[1] for row in found if row[0]]
    return [Followed._make(row[1:]) for row in found if not row[0]], observations_of(eventful)


def observations_of(ids: Sequence[str]) -> list[Observation]:
    batches = (Job.objects.filter(pk__in=ids[start : start + AT_A_TIME]) for start in range(0, len(ids), AT_A_TIME))
    jobs = [job for batch in batches for job in _with_tasks(batch) if job.state in SCHEDULED]
    return [Observation(job) for job in jobs]


def observations_if_still(changed: Sequence[Followed]) -> list[Observation]:
    """A job that another poll has moved meanwhile is left out, since that poll's news may be later."""
    before = {each.ref.token: (each.state, each.scheduler_id) for each in changed}
    observations = observations_of(list(before))
    return [each for each in observations if before[each.job.token] == (each.job.state, each.job.scheduler_id)]


def _with_tasks(jobs: QuerySet[Job]) -> QuerySet[Job]:
    active_tasks = Prefetch(
        "tasks", Task.objects.filter(state__in=SCHEDULED).defer("values", "results"), to_attr="active_tasks"
    )
    lean = jobs.order_by().select_related("cluster").defer("findings", "queue_snapshot", "asked", "results", "note")
    return lean.prefetch_related(active_tasks)
