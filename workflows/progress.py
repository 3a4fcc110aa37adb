"""How far a run is, by step."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db.models import Count

from jobs import chains
from jobs.models.job import CONTINUE
from jobs.review import follow_ups
from jobs.states import State
from workflows import following
from workflows.models import Run, StepJob

FAILURES_SHOWN = 3


@dataclass(frozen=True)
class Step:
    name: str  # Empty for jobs whose step the engine has yet to name.
    total: int
    counts: Mapping[str, int]  # By state, of the jobs that the engine has got to.

    @property
    def completed(self) -> int:
        return self.counts.get(State.COMPLETED, 0)


@dataclass(frozen=True)
class Progress:
    run: Run
    steps: Sequence[Step]
    failures: Sequence[StepJob]

    @property
    def completed(self) -> int:
        return sum(step.completed for step in self.steps)

    @property
    def total(self) -> int:
        return max(self.run.total, self.completed) if self.run.total else sum(step.total for step in self.steps)

    @property
    def can_resume(self) -> bool:
        return self.run.job.state != State.COMPLETED and follow_ups.can_follow(self.run.job, CONTINUE)

    @property
    def can_cancel_leftovers(self) -> bool:
        """Not while a resumed run waits for them, since a cancel would end that one too."""
        return bool(self.run.left_behind) and not (self.run.is_cancelled or chains.latest(self.run.job).is_active)


def of(run: Run) -> Progress:
    """For someone who is looking, so it also has the run read soon."""
    following.hurry_if_stale(run)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for step, state, count in run.step_jobs.order_by().values_list("step", "state").annotate(Count("pk")):
        counts[step][state] = count
    planned = dict(run.planned)
    steps = [
        Step(
            name,
            max(planned.get(name, 0), counts[name].total()),
            {state: counts[name][state] for state in State.values if counts[name][state]},
        )
        for name in dict.fromkeys([*planned, *counts])
    ]
    return Progress(run, steps, list(run.step_jobs.filter(state=State.FAILED)[:FAILURES_SHOWN]))
