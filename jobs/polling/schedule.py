"""When a registration's jobs are polled: when there is news of them, and otherwise seldom.

News comes from a user's action, from a survey, or from the jobs' logbook, at which a look costs the scheduler nothing.
"""

import random
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Count, F, Q
from django.utils import timezone

from clusters import access
from clusters.access import calls
from clusters.access.calls import Need
from clusters.models import Registration
from clusters.problems import OF_THE_REGISTRATION, ClusterProblem
from jobs.models import Watch
from jobs.polling import polls
from jobs.remote import logbook
from jobs.states import SCHEDULED

SECOND, SOON, SLOWEST = timedelta(seconds=1), timedelta(seconds=30), timedelta(minutes=4)
WHILE_SURVEYED, WITH_ARRAYS = timedelta(hours=12), timedelta(minutes=30)
HELD_BACK_FOR = timedelta(minutes=10)  # Then a routine poll ranks as news.
FREE_POLLS = 4
EAGER_FOR = timedelta(minutes=2)  # After an action, looks are quicker than a survey.


class Standing(NamedTuple):
    """Of a registration's jobs."""

    is_cancelling: bool = False  # The scheduler has yet to take a cancel.
    is_unsettled: bool = False  # Only further polls can tell how a job has ended.
    has_arrays: bool = False  # A survey misses their tasks that come and go between two listings.


def follow(watch: Watch) -> timedelta | None:
    """Returns how soon to come back."""
    registration = watch.registration
    standing = _standing(registration)
    if standing is None and not watch.has_news:
        return None
    try:
        if _look_or_poll(watch, standing):
            standing = _standing(registration)
    except ClusterProblem as problem:  # Any other is noted on the watch.
        if problem.code == calls.REFUSAL:
            return _turn_in_line(watch, standing)
    if standing is None:
        return None
    _refresh(watch)
    if watch.problem:  # Of the registration: its user's return makes it due at once.
        return SLOWEST if watch.problem in OF_THE_REGISTRATION else _while_unsettled(watch)
    return max(min(_next_poll(watch, standing)[0] - timezone.now(), _until_the_next_look(watch, standing)), SECOND / 4)


def _look_or_poll(watch: Watch, standing: Standing | None) -> bool:
    """Returns whether it has polled. Raises ClusterProblem."""
    due_at, need = _next_poll(watch, standing)
    if due_at <= timezone.now() or watch.problem or standing is None:
        try:
            polls.poll(watch.registration, watch, need)
        except ClusterProblem as problem:
            if problem.code != calls.REFUSAL or need is not Need.ROUTINE or not _logbook_has_news(watch):
                raise
            polls.poll(watch.registration, watch, Need.NEWS)
        return True
    if not watch.has_news and _is_worth_a_look(watch, standing) and _logbook_has_news(watch):
        return _look_or_poll(watch, standing)
    return False


def _logbook_has_news(watch: Watch) -> bool:
    """Raises ClusterProblem."""
    registration = watch.registration
    try:
        with access.connect(registration) as connection:
            last_line = logbook.parse(connection.run(polls.read_logbook(registration)).text).last_line
    except ClusterProblem as problem:
        polls.note_problem(registration, watch.row(), problem)
        raise
    if last_line in ("", watch.last_line):
        return False
    watch.last_line, watch.news_at, watch.changed_at = last_line, timezone.now(), timezone.now()
    watch.row().update(last_line=last_line, news_at=watch.news_at, changed_at=watch.changed_at)
    return True


def _next_poll(watch: Watch, standing: Standing | None) -> tuple[datetime, Need]:
    need = Need.PRESSING if standing and standing.is_cancelling else Need.NEWS
    if watch.checked_at is None:
        return watch.changed_at, need
    if watch.has_news:  # The first of a minute come at once. At the usual limit, a restless user has about 15.
        asked = 0 if need is Need.PRESSING else calls.times_asked_lately(watch.registration)
        step = 40 * SECOND / watch.registration.cluster.max_calls_a_minute
        return watch.checked_at + max(asked - FREE_POLLS, 0) * step, need
    if watch.problem or watch.is_ending or (standing and standing.is_unsettled):
        return watch.checked_at + _while_unsettled(watch, watch.checked_at), need
    if watch.is_surveyed:
        pause = SLOWEST if _is_viewed(watch) else WITH_ARRAYS if standing and standing.has_arrays else WHILE_SURVEYED
    else:
        pause = SOON if _is_viewed(watch) else min(max(watch.checked_at - watch.changed_at, SOON), SLOWEST)
    due_at = watch.checked_at + pause
    return due_at, Need.NEWS if timezone.now() - due_at > HELD_BACK_FOR else Need.ROUTINE


def _while_unsettled(watch: Watch, at: datetime | None = None) -> timedelta:
    return min(SECOND + max((at or timezone.now()) - watch.changed_at, timedelta(0)) / 2, SOON)


def _until_the_next_look(watch: Watch, standing: Standing) -> timedelta:
    """At a large centre some job changes every second. Only a user's action is worth looks a second apart."""
    now = timezone.now()
    pause = min(max((now - watch.changed_at) / 5, min((now - watch.acted_at) / 5, SOON), SECOND), SLOWEST)
    return (pause if _is_worth_a_look(watch, standing) else WHILE_SURVEYED) * random.uniform(0.85, 1)


def _is_worth_a_look(watch: Watch, standing: Standing) -> bool:
    is_covered = watch.is_surveyed and not standing.has_arrays
    return not is_covered or _is_viewed(watch) or timezone.now() - watch.acted_at < EAGER_FOR


def _is_viewed(watch: Watch) -> bool:
    return watch.viewed_at is not None and timezone.now() - watch.viewed_at < SOON


def _turn_in_line(watch: Watch, standing: Standing | None) -> timedelta | None:
    """Those that the limit holds back come again about as fast as it lets them through."""
    if not (watch.has_news or watch.is_ending or (standing and standing.is_unsettled)):
        return standing and min(_until_the_next_look(watch, standing), SLOWEST)
    cluster = watch.registration.cluster
    waiting = Watch.objects.filter(registration__cluster=cluster, news_at__gt=F("checked_at"))
    ahead = 0 if standing and standing.is_cancelling else waiting.count()
    return SECOND + timedelta(minutes=random.uniform(0, ahead / cluster.max_calls_a_minute))


def _standing(registration: Registration) -> Standing | None:
    """None if there is nothing to follow."""
    is_cancelled = Q(cancel_requested_at__isnull=False)
    counts = registration.jobs.filter(state__in=SCHEDULED).aggregate(
        all=Count("pk"),
        cancelling=Count("pk", filter=is_cancelled & Q(cancel_was_taken=False)),
        unsettled=Count("pk", filter=is_cancelled | Q(missing_since__isnull=False)),
        arrays=Count("task_counts"),
    )
    has_late_copies = bool(polls.late_copies(registration))
    if not (counts["all"] or has_late_copies):
        return None
    return Standing(bool(counts["cancelling"]), bool(counts["unsettled"] or has_late_copies), bool(counts["arrays"]))


def _refresh(watch: Watch) -> None:
    fields = ("changed_at", "acted_at", "checked_at", "news_at", "problem", "is_ending", "is_surveyed")
    vars(watch).update(watch.row().values(*fields).first() or {})
