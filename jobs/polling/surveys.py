"""Ask once for the whole cluster whose jobs have changed.

A survey runs as one of the users, whose profile could make it print anything. So it changes no job, and nothing of
it is kept or shown: it only decides who is polled, each as themselves.
"""

import random
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import ExpressionWrapper, F, Q, QuerySet
from django.db.models.fields import BooleanField
from django.utils import timezone

from clusters import access
from clusters.access import calls
from clusters.models import Cluster, Registration
from clusters.problems import ClusterProblem
from clusters.schedulers import status
from clusters.schedulers.status import Entry
from jobs import wakeups
from jobs.models import Job, Survey, Task, Watch
from jobs.polling.followed import IS_WAITED_ON
from jobs.states import SCHEDULED, State

FEWEST_USERS = 10  # For fewer, their own polls are lighter than a listing of everyone's jobs.
EVERY, WHILE_IDLE, WHILE_BLIND = timedelta(seconds=12), timedelta(seconds=30), timedelta(minutes=10)
REST_FOR_EACH_SECOND = 5  # A listing that takes long is made less often.
BLIND_AFTER, TAKE_TURNS = 3, 100
OUTSIDERS_EVERY = timedelta(minutes=4)  # Those whose jobs have never all been listed as stored.
AT_A_TIME = 5000


def run(survey: Survey) -> timedelta:
    """Returns how soon to come back."""
    cluster, began = survey.cluster, timezone.now()
    watches = Watch.objects.filter(registration__cluster=cluster)
    if (surveyor := _surveyor(cluster)) is None:
        _leave(watches, survey.listed_at)
        return WHILE_IDLE
    try:
        with access.connect(surveyor) as connection:
            [reply] = calls.ask(connection, surveyor, [cluster.adapter.survey_command()], calls.Need.PRESSING)
            took, entries = timezone.now() - began, list(cluster.adapter.parse_survey(reply))
    except ClusterProblem:
        if survey.listed_at is None or began - survey.listed_at > 3 * EVERY:  # It may have been this one's login.
            _leave(watches, survey.listed_at)
        return EVERY
    unchanged, changed, sees_others = compare(cluster, surveyor, entries)
    if not sees_others:  # One user's profile may hide the others' jobs.
        survey.row().update(times_blind=min(survey.times_blind + 1, BLIND_AFTER))
        if survey.times_blind + 1 < BLIND_AFTER:
            return EVERY
        _leave(watches, survey.listed_at)
        return WHILE_BLIND
    surveyed = set(watches.filter(is_surveyed=True).values_list("pk", flat=True))
    for some in _in_batches(unchanged - surveyed):
        some.update(is_surveyed=True)
    for some in _in_batches(surveyed & changed):
        _note_news(some, began, survey.listed_at)
    for some in _in_batches(changed - surveyed):
        outsiders = some.filter(problem="", checked_at__lt=began - OUTSIDERS_EVERY).exclude(news_at__gt=F("checked_at"))
        outsiders.update(news_at=began, next_action_at=timezone.now())
    wakeups.poll_cluster(cluster.pk)
    survey.row().update(listed_at=began, times_blind=0)
    return max(EVERY - (timezone.now() - began), REST_FOR_EACH_SECOND * took)


def _surveyor(cluster: Cluster) -> Registration | None:
    """Users take turns, so that no account stands out in the scheduler's log. The latest are likely to be connected."""
    if not (cluster.allows_surveys and cluster.adapter.survey_command()) or cluster.in_maintenance:
        return None
    busy = cluster.registrations.active().filter(IS_WAITED_ON, watch__problem="", watch__checked_at__isnull=False)
    latest = list(busy.select_related("cluster").order_by("-watch__checked_at")[:TAKE_TURNS])
    random.shuffle(latest)
    return next(filter(access.can_connect, latest), None) if len(latest) >= FEWEST_USERS else None


def compare(cluster: Cluster, surveyor: Registration, entries: list[Entry]) -> tuple[set[int], set[int], bool]:
    """The registrations whose jobs are all listed as stored, the others, and whether anyone else's is listed."""
    listed: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        listed[entry.job_id].append(entry)
    jobs = Job.objects.filter(registration__cluster=cluster, state__in=SCHEDULED).order_by()
    arrays = jobs.filter(task_counts__isnull=False)
    running = defaultdict(set)
    for job_id, number in Task.objects.filter(job__in=arrays, state=State.RUNNING).values_list(
        "job__scheduler_id", "number"
    ):
        running[job_id].add(number)
    is_array = ExpressionWrapper(Q(task_counts__isnull=False), BooleanField())
    everyone, changed, sees_others = set(), set(), False
    for owner, job_id, state, reason, has_tasks in jobs.values_list(
        "registration", "scheduler_id", "state", "detail", is_array
    ):
        own = listed.get(job_id)
        everyone.add(owner)
        sees_others = sees_others or (own is not None and owner != surveyor.pk)
        if not own or not (_tasks_agree(own, running[job_id], reason) if has_tasks else _agrees(own[0], state, reason)):
            changed.add(owner)
    return everyone - changed, changed, sees_others


def _agrees(entry: Entry, state: str, reason: str) -> bool:
    """A brief listing may not tell a hold from a dependency."""
    if entry.reason is None:
        return entry.state == state or (entry.state is status.State.QUEUED and state == State.HELD)
    return (entry.state, entry.reason) == (state, reason)


def _tasks_agree(entries: list[Entry], running: set[int], reason: str) -> bool:
    reasons = {entry.reason for entry in entries} - {None}
    listed = {entry.task_number for entry in entries if entry.state is status.State.RUNNING}
    return listed == running and (not reasons or reason in reasons)


def _note_news(watches: QuerySet[Watch], began: datetime, last_began: datetime | None) -> None:
    """As of the listing's start, since a later poll has seen more."""
    _leave(watches.filter(news_at=last_began), None)  # Twice in a row: it may be that a job of theirs is hidden.
    watches.exclude(news_at__gt=began).update(news_at=began)
    watches.exclude(next_action_at__lt=began).update(next_action_at=timezone.now())


def _leave(watches: QuerySet[Watch], agreed_at: datetime | None) -> None:
    """To their own looks and polls, which are not all overdue at once if a listing has lately agreed."""
    surveyed = watches.filter(is_surveyed=True)
    if agreed_at:
        surveyed.filter(checked_at__lt=agreed_at).exclude(news_at__gt=F("checked_at")).update(checked_at=agreed_at)
    surveyed.update(is_surveyed=False, next_action_at=timezone.now())


def _in_batches(pks: set[int]) -> Iterable[QuerySet[Watch]]:
    ordered = sorted(pks)
    return (Watch.objects.filter(pk__in=ordered[start : start + AT_A_TIME]) for start in range(0, len(pks), AT_A_TIME))
