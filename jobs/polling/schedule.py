"""When a registration's jobs are polled: when there is news of them, and otherwise seldom.

News comes from a user's action, from a survey, or from the jobs' logbook, at which a look costs the scheduler nothing.
"""

import random
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import F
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
WHILE_SURVEYED = timedelta(hours=12)
FREE_POLLS = 4
EAGER_FOR = timedelta(minutes=2)  # After an action, looks are quicker than a survey.


class Unsettled(NamedTuple):
    """What only further polls can settle."""

    is_cancelling: bool
    is_in_doubt: bool


def follow(watch: Watch) -> timedelta | None:
    """Returns how soon to come back."""
    registration = watch.registration
    unsettled = _unsettled(registration)
    if unsettled is None and not watch.has_news:
        return None
    try:
        if _look_or_poll(watch, unsettled):
            unsettled = _unsettled(registration)
    except ClusterProblem as problem:  # Any other is noted on the watch.
        if problem.code == calls.REFUSAL:
            return _turn_in_line(watch, unsettled)
    if unsettled is None:
        return None
    _refresh(watch)
    if watch.problem:  # Of the registration: its user's return makes it due at once.
        return SLOWEST if watch.problem in OF_THE_REGISTRATION else _while_unsettled(watch)
    return max(min(_next_poll(watch, unsettled)[0] - timezone.now(), _until_the_next_look(watch)), SECOND / 4)


def _look_or_poll(watch: Watch, unsettled: Unsettled | None) -> bool:
    """Returns whether it has polled. Raises ClusterProblem."""
    due_at, need = _next_poll(watch, unsettled)
    if due_at <= timezone.now() or watch.problem or unsettled is None:
        try:
            polls.poll(watch.registration, watch, need)
        except ClusterProblem as problem:
            if problem.code != calls.REFUSAL or need is not Need.ROUTINE or not _logbook_has_news(watch):
                raise
            polls.poll(watch.registration, watch, Need.NEWS)
        return True
    if unsettled and not watch.has_news and _is_worth_a_look(watch) and _logbook_has_news(watch):
        return _look_or_poll(watch, unsettled)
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


def _next_poll(watch: Watch, unsettled: Unsettled | None) -> tuple[datetime, Need]:
    need = Need.URGENT if unsettled and unsettled.is_cancelling else Need.NEWS
    if watch.checked_at is None:
        return watch.changed_at, need
    if watch.has_news:  # The first polls of a minute come at once, and a user whose jobs never rest has about 15.
        asked = 0 if need is Need.URGENT else calls.times_asked_lately(watch.registration)
        return watch.checked_at + max(asked - FREE_POLLS, 0) * SECOND / 3, need
    if watch.problem or watch.is_ending or (unsettled and any(unsettled)):
        return watch.checked_at + _while_unsettled(watch, watch.checked_at), need
    if watch.is_surveyed:
        return watch.checked_at + (SLOWEST if _is_viewed(watch) else WHILE_SURVEYED), Need.ROUTINE
    quiet = min(max(watch.checked_at - watch.changed_at, SOON), SLOWEST)
    return watch.checked_at + (SOON if _is_viewed(watch) else quiet), Need.ROUTINE


def _while_unsettled(watch: Watch, at: datetime | None = None) -> timedelta:
    return min(SECOND + max((at or timezone.now()) - watch.changed_at, timedelta(0)) / 2, SOON)


def _until_the_next_look(watch: Watch) -> timedelta:
    """At a large centre some job changes every second. Only a user's action is worth looks a second apart."""
    now = timezone.now()
    pause = min(max((now - watch.changed_at) / 5, min((now - watch.acted_at) / 5, SOON), SECOND), SLOWEST)
    return (pause if _is_worth_a_look(watch) else WHILE_SURVEYED) * random.uniform(0.85, 1)


def _is_worth_a_look(watch: Watch) -> bool:
    return not watch.is_surveyed or _is_viewed(watch) or timezone.now() - watch.acted_at < EAGER_FOR


def _is_viewed(watch: Watch) -> bool:
    return watch.viewed_at is not None and timezone.now() - watch.viewed_at < SOON


def _turn_in_line(watch: Watch, unsettled: Unsettled | None) -> timedelta | None:
    """Those that the limit holds back come again about as fast as it lets them through."""
    if not (watch.has_news or watch.is_ending or (unsettled and any(unsettled))):
        return unsettled and _until_the_next_look(watch)
    cluster = watch.registration.cluster
    waiting = Watch.objects.filter(registration__cluster=cluster, news_at__gt=F("checked_at"))
    ahead = 0 if unsettled and unsettled.is_cancelling else waiting.count()
    return SECOND + timedelta(minutes=random.uniform(0, ahead / cluster.max_calls_a_minute))


def _unsettled(registration: Registration) -> Unsettled | None:
    """None if there is nothing to follow."""
    jobs = registration.jobs.filter(state__in=SCHEDULED).order_by()
    marks = set(jobs.values_list("missing_since", "cancel_requested_at").distinct())
    has_late_copies = bool(polls.late_copies(registration))
    if not (marks or has_late_copies):
        return None
    return Unsettled(
        any(cancel for _missing, cancel in marks), has_late_copies or any(since for since, _cancel in marks)
    )


def _refresh(watch: Watch) -> None:
    fields = ("changed_at", "acted_at", "checked_at", "news_at", "problem", "is_ending", "is_surveyed")
    vars(watch).update(watch.row().values(*fields).first() or {})
