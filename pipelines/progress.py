"""How pipelines stand, from the jobs of their steps."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from clusters.transport.paths import RemotePath
from jobs import chains
from jobs.models import Dependency, Job
from jobs.states import ACTIVE, UNSENT, State
from pipelines.models import Pipeline, Step


@dataclass(frozen=True)
class StepProgress:
    name: str
    jobs: Sequence[Job]  # Its chain.
    state: State
    task_counts: Mapping[str, int] | None
    after: Sequence[str]
    after_any: Sequence[str]
    is_outdated: bool  # It was sent before a step that it waits for was run again.

    @property
    def job(self) -> Job:
        return self.jobs[-1]

    @property
    def telling_job(self) -> Job:
        """The one that explains its state."""
        return next((job for job in reversed(self.jobs) if job.state == self.state), self.job)

    @property
    def tasks(self) -> int:
        return sum((self.task_counts or {}).values())

    @property
    def waits_for(self) -> list[str]:
        return [*self.after, *self.after_any]

    @property
    def has_stopped(self) -> bool:
        """Wholly or in part, and without completing."""
        return not {self.state, *(self.task_counts or ())} <= {State.COMPLETED, *ACTIVE} and not self.job.may_continue


@dataclass(frozen=True)
class Progress:
    pipeline: Pipeline
    steps: Sequence[StepProgress]

    @property
    def state(self) -> State:
        return chains.state_of({step.state: 1 for step in self.steps} or {State.UNKNOWN: 1})

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def completed(self) -> int:
        return sum(step.state == State.COMPLETED for step in self.steps)

    @property
    def can_resume(self) -> bool:
        return any(step.has_stopped or step.is_outdated for step in self.steps)

    @property
    def directory(self) -> RemotePath | None:
        return next((job.directory for job in self.jobs if job.directory), None)

    @property
    def jobs(self) -> list[Job]:
        return [job for step in self.steps for job in step.jobs]


def of(pipeline: Pipeline) -> Progress:
    return of_all([pipeline])[0]


def of_all(pipelines: Sequence[Pipeline]) -> list[Progress]:
    steps = list(Step.objects.filter(pipeline__in=pipelines).select_related("job"))
    firsts, names = [step.job for step in steps], {step.job_id: step.name for step in steps}
    members: defaultdict[UUID, list[Job]] = defaultdict(list)
    for job in chains.members(*firsts).select_related("cluster", "registration__cluster", "registration__watch"):
        members[chains.first_id(job)].append(job)
    counts = chains.task_counts(firsts)
    needs: defaultdict[tuple[UUID, bool], list[str]] = defaultdict(list)
    for each in Dependency.objects.filter(job__in=names, predecessor__in=names).order_by("pk"):
        needs[each.job_id, each.must_complete].append(names[each.predecessor_id])
    found: defaultdict[UUID, list[StepProgress]] = defaultdict(list)
    for step in steps:
        jobs, tasks = members[step.job_id], counts.get(step.job_id)
        state = chains.state_of(tasks) if tasks else State(jobs[-1].state)
        is_between_jobs = state not in ACTIVE and any(job.may_continue for job in jobs)
        if is_between_jobs or (state in UNSENT and jobs[-1].cause == "waits_for_job"):
            state = State.QUEUED
        waits = needs[step.job_id, True], needs[step.job_id, False]
        sent_at, before = jobs[-1].submitted_at, found[step.pipeline_id]
        newest = [other.job.created_at for other in before if other.name in (*waits[0], *waits[1])]
        is_outdated = bool(sent_at and newest and max(newest) > sent_at)
        before.append(StepProgress(step.name, jobs, state, tasks, *waits, is_outdated))
    return [Progress(pipeline, found[pipeline.pk]) for pipeline in pipelines]
