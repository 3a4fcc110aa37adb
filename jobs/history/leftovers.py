"""A job that submits jobs of its own, as a workflow engine does, can end before they do."""

from typing import Any

from accounts.models import User
from jobs import signals
from jobs.models import Job


def jobs_with_leftovers(user: User) -> list[Job]:
    answers: list[tuple[Any, Any]] = signals.finding_leftovers.send(Job, user=user)
    return [job for _receiver, jobs in answers for job in jobs]
