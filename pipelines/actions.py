"""What a user can do to a pipeline as a whole."""

from collections.abc import Mapping
from dataclasses import replace

from django.db import transaction
from django.utils.translation import gettext as _

from common.problems import Problem
from jobs import actions, chains
from jobs.history.leftovers import jobs_with_leftovers
from jobs.history.removal import remove as remove_jobs
from jobs.models import Job
from jobs.models.job import RETRY
from jobs.review import dependants, follow_ups
from jobs.review.follow_ups import Changes
from pipelines import progress
from pipelines.models import Pipeline


def resume(pipeline: Pipeline, changes: Mapping[str, Changes]) -> None:
    """Runs again what has not completed and what comes after it, with any `changes` by step. Raises Problem.

    If it is cut short, the steps that are left are outdated, and so another call goes on with them.
    """
    steps = progress.of(pipeline).steps
    if odd := sorted(changes.keys() - {step.name for step in steps if step.has_stopped}):
        message = _("“%s” is not a step that has stopped, so it cannot be changed.")
        raise Problem("cannot_resume", message % odd[0][:60], 409)
    due: set[str] = set()
    whole: set[str] = set()  # Something before them is new, so even their completed rows are out of date.
    for step in steps:  # Each after those that it waits for.
        if step.is_outdated or not due.isdisjoint(step.waits_for):
            whole.add(step.name)
        if step.has_stopped or step.name in whole:
            due.add(step.name)
    if not due:
        raise Problem("cannot_resume", _("No step has stopped, so there is nothing to resume."), 409)
    dependants.refuse_if_running(step.job for step in steps if step.name in whole)
    for step in steps:
        try:
            if step.name in whole:
                dependants.renew(chains.latest(step.job), changes.get(step.name))
            elif step.name in due:
                _retry(step.job, changes.get(step.name, Changes()))
        except Problem as problem:
            raise Problem(problem.code, step.name + _(":") + f" {problem.message}", problem.status) from problem


def _retry(latest: Job, changes: Changes) -> None:
    """Each row of a sweep as it last ran."""
    rows = chains.rows(latest).filter(state__in=follow_ups.NOT_COMPLETED)
    for job in chains.members(latest).filter(pk__in=rows.values("job")) if latest.is_array else [latest]:
        follow_ups.follow(
            job, RETRY, replace(changes, tasks=list(rows.filter(job=job).values_list("index", flat=True)))
        )


def cancel(pipeline: Pipeline) -> None:
    """The last step first, so that each is seen to have been cancelled by its user."""
    jobs, left = reversed(progress.of(pipeline).jobs), jobs_with_leftovers(pipeline.user)
    actions.cancel([job for job in jobs if job.is_active or job.may_continue or job in left])


@transaction.atomic
def remove(pipeline: Pipeline) -> None:
    """From its user's lists, with its jobs. Its folder stays. Raises Problem."""
    found = progress.of(pipeline)
    if found.is_active:
        raise Problem("not_ended", _("Only a pipeline that has ended can be removed."), 409)
    if problem := next(filter(None, remove_jobs(found.jobs, with_folders=False).values()), None):
        raise problem
    pipeline.delete()
