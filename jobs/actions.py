"""What a user can do to jobs, one or many. Pages and the API call these."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import chain, groupby

from django.db import connection as database
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.models import User
from clusters import access
from clusters.access.calls import Need
from clusters.models import Registration
from clusters.problems import ClusterProblem
from common.problems import Problem
from jobs import chains, lifecycle, signals, wakeups
from jobs.history.removal import Outcomes, remove
from jobs.models import Job
from jobs.polling import polls
from jobs.polling.followed import IS_WAITED_ON
from jobs.states import ACTIVE, SCHEDULED, State

MAX_AT_ONCE = 1000


class AlreadySo(Problem):
    """There was nothing to do."""

    def __init__(self, message: str) -> None:
        super().__init__("already_so", message, 409)


@transaction.atomic
def cancel(jobs: Sequence[Job]) -> Outcomes:
    """Recorded at once, and carried out by a worker, even if the cluster is down for now."""
    outcomes: Outcomes = dict.fromkeys(jobs)
    for job in jobs:
        was_to_continue = job.continuations and job.is_unfinished and not job.follow_ups.exists()
        if job.row().filter(state__in=ACTIVE, cancel_requested_at=None).update(cancel_requested_at=timezone.now()):
            lifecycle.record(job, "cancel_requested")
            audit.record("cancelled", job=str(job.pk), name=job.name)
        job.row().exclude(continuations=0).update(continuations=0)  # It may just have reached its time limit.
        job.refresh_from_db()
        has_left_jobs = any(answer for _receiver, answer in signals.cancelling.send(Job, job=job))
        if not (job.is_active or was_to_continue or has_left_jobs):
            outcomes[job] = AlreadySo(_("Only a job that has not ended can be cancelled."))
        if job.behaviour.is_untouched(job):
            lifecycle.move(job, State.CANCELLED, cause="by_user")
    active = [job for job in jobs if job.is_active]
    wakeups.hurry_jobs(Job.objects.filter(pk__in=[job.pk for job in active]))
    for registration in Registration.objects.filter(pk__in={job.registration_id for job in active}):
        wakeups.hurry_poll(registration)
    return outcomes


def hold(jobs: Sequence[Job]) -> Outcomes:
    def command_for(job: Job) -> str:
        if job.can_hold:
            return job.adapter.hold_command(job.ref)
        message = _("Only a job that waits in a scheduler's queue can be held.")
        raise AlreadySo(_("It is held already.")) if job.state == State.HELD else Problem("cannot_hold", message, 409)

    return _tell_schedulers(jobs, command_for, "hold_requested")


def release(jobs: Sequence[Job]) -> Outcomes:
    def command_for(job: Job) -> str:
        if job.can_release:
            return job.adapter.release_command(job.ref)
        message = _("Only a held job can be released.")
        raise AlreadySo(message) if job.state in SCHEDULED else Problem("cannot_release", message, 409)

    return _tell_schedulers(jobs, command_for, "release_requested")


ACTIONS: dict[str, Callable[[Sequence[Job]], Outcomes]] = {
    "cancel": cancel,
    "hold": hold,
    "release": release,
    "remove": lambda jobs: remove(jobs, with_folders=False),
    "remove_with_folder": lambda jobs: remove(jobs, with_folders=True),
}


def with_their_chains(action: str, jobs: Sequence[Job]) -> list[Job]:
    """A page shows a chain as one job. An action goes to those of its jobs that it can apply to."""
    applies: dict[str, Callable[[Job], bool]] = {
        "cancel": lambda job: job.is_active or job.may_continue,
        "hold": lambda job: job.can_hold,
        "release": lambda job: job.can_release,
    }
    members = chains.members(*jobs).filter(is_removed=False).select_related("cluster", "registration__cluster")
    chosen = [job for job in members if action not in applies or applies[action](job)]
    if action not in applies and (active := {chains.first_id(job) for job in chosen if job.is_active}):
        chosen = [job for job in chosen if job.is_active or chains.first_id(job) not in active]
    reached = set(map(chains.first_id, chosen))
    return chosen + [job for job in jobs if chains.first_id(job) not in reached]


def act(action: str, job: Job) -> None:
    if problem := ACTIONS[action]([job])[job]:
        raise problem


def reload(user: User) -> list[ClusterProblem]:
    """Asks each scheduler that may have a job of this user's, and returns the problems of those that did not answer."""
    wakeups.hurry_jobs(user.jobs.exclude(next_action_at=None).exclude(cause=""))
    candidates = user.registrations.annotate(is_waited_on=IS_WAITED_ON).select_related("cluster")
    open_to_shells = Q(is_active=True, cluster__lists_shell_jobs=True, cluster__in_maintenance=False)
    registrations = list(candidates.filter(Q(is_waited_on=True) | open_to_shells))
    registrations = [each for each in registrations if each.is_waited_on or access.can_connect(each)]
    with ThreadPoolExecutor() as threads:  # Side by side, so that a stalled cluster keeps no other waiting.
        others = threads.map(_poll_in_a_thread, registrations[1:])
        problems = list(chain(map(_poll, registrations[:1]), others))
    return [problem for each, problem in zip(registrations, problems, strict=True) if problem and each.is_waited_on]


def _poll(registration: Registration) -> ClusterProblem | None:
    try:
        polls.poll(registration)
    except ClusterProblem as problem:
        return problem
    return None


def _poll_in_a_thread(registration: Registration) -> ClusterProblem | None:
    with closing(database):
        return _poll(registration)


def _tell_schedulers(jobs: Sequence[Job], command_for: Callable[[Job], str], event: str) -> Outcomes:
    outcomes: Outcomes = dict.fromkeys(jobs)
    for registration, group in groupby(sorted(jobs, key=lambda job: job.registration_id), lambda job: job.registration):
        own = list(group)
        try:
            outcomes |= _tell_scheduler(registration, own, command_for, event)
        except ClusterProblem as problem:
            outcomes |= dict.fromkeys(own, problem)
    return outcomes


def _tell_scheduler(
    registration: Registration, jobs: list[Job], command_for: Callable[[Job], str], event: str
) -> Outcomes:
    # So that a command goes neither to a job that has started, nor to another that has its id by now.
    if any(job.state in SCHEDULED for job in jobs):
        polls.poll(registration, need=Need.PRESSING)
    outcomes: Outcomes = {}
    commands = {}
    for job in jobs:
        job.refresh_from_db()
        try:
            if job.missing_since:
                raise Problem("gone", _("The scheduler no longer lists this job."), 409)
            commands[job] = command_for(job)
        except Problem as problem:
            outcomes[job] = problem
    if not commands:
        return outcomes
    with access.connect(registration) as connection:
        replies = connection.run_all(list(commands.values()), timeout=45 + len(commands))
    for job, reply in zip(commands, replies, strict=True):
        if reply.ok:
            lifecycle.record(job, event)
        else:
            said = (reply.error or reply.text.strip())[-500:]
            outcomes[job] = Problem("refused", _("The scheduler refused: %s") % said, 409)
    with suppress(ClusterProblem):  # The scheduler has been told, whether or not it can be asked now.
        polls.poll(registration)
    wakeups.hurry_poll(registration)
    for job in commands:
        job.refresh_from_db()
    return outcomes
