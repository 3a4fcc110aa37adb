"""What a user can do to a pipeline as a whole."""

from collections.abc import Mapping

from django.db import transaction
from django.utils.translation import gettext as _

from common.problems import Problem
from jobs import actions
from jobs.history.removal import remove as remove_jobs
from jobs.models.job import RETRY
from jobs.review import dependants
from jobs.review.follow_ups import Changes
from pipelines import progress
from pipelines.models import Pipeline


def resume(pipeline: Pipeline, changes: Mapping[str, Changes]) -> None:
    """Runs what has not completed again, with any `changes` by step. Raises Problem."""
    before = progress.of(pipeline)
    stopped = [step.name for step in before.steps if step.has_stopped]
    if odd := sorted(changes.keys() - set(stopped)):
        raise Problem(
            "cannot_resume", _("“%s” is not a step that has stopped, so it cannot be changed.") % odd[0][:60], 409
        )
    if not stopped:
        raise Problem("cannot_resume", _("No step has stopped, so there is nothing to resume."), 409)
    in_their_turn = [step.job for step in before.steps if step.has_stopped]
    for step in before.steps:  # Each after those that it waits for.
        if step.has_stopped:
            try:
                dependants.go_on(
                    step.job, RETRY, changes.get(step.name, Changes()), with_ended=True, sparing=in_their_turn
                )
            except Problem as problem:
                raise Problem(problem.code, f"{step.name}{_(':')} {problem.message}", problem.status) from problem


def cancel(pipeline: Pipeline) -> None:
    """The last step first, so that each is seen to have been cancelled by its user."""
    actions.cancel([job for job in reversed(progress.of(pipeline).jobs) if job.is_active or job.may_continue])


@transaction.atomic
def remove(pipeline: Pipeline) -> None:
    """From its user's lists, with its jobs. Its folder stays. Raises Problem."""
    found = progress.of(pipeline)
    if found.is_active:
        raise Problem("not_ended", _("Only a pipeline that has ended can be removed."), 409)
    remove_jobs(found.jobs, with_folders=False)
    pipeline.delete()
