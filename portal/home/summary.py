"""What Home says of a user's work. It reads the database only, with the same queries however much there is."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Case, Q, QuerySet, When
from django.db.models.functions import Coalesce

from accounts.models import User
from jobs import kinds
from jobs.states import ACTIVE, BADLY_ENDED, State
from pipelines import progress
from pipelines.models import Pipeline
from portal.home import looks
from portal.models import LastLook

MOST_SHOWN = 8


@dataclass(frozen=True)
class Some:
    shown: Sequence[Any]
    count: int

    @property
    def more(self) -> int:
        return self.count - len(self.shown)


@dataclass(frozen=True)
class Summary:
    since: datetime
    active: Some
    sessions: Some
    pipelines: Some
    ended: Some
    ended_pipelines: Some

    @property
    def has_news(self) -> bool:
        return bool(self.ended.count or self.ended_pipelines.count)

    @property
    def is_busy(self) -> bool:
        return bool(self.active.count or self.sessions.count or self.pipelines.count)


def of(user: User, look: LastLook) -> Summary:
    own = user.jobs.filter(is_removed=False).order_by()
    going_on = own.filter(registration__in=user.registrations.all(), state__in=ACTIVE)
    going_on_chains, ended_chains = (
        jobs.values(chain=Coalesce("origin", "pk")) for jobs in (going_on, own.filter(looks.is_news(look)))
    )
    rows = own.filter(is_folded=False).select_related("cluster", "registration__cluster", "registration__watch")
    rows = rows.prefetch_related("tags")
    is_session, is_step = Q(kind=kinds.WEB.code), Q(step__isnull=False) | Q(origin__step__isnull=False)
    has_alert, has_failed = ~Q(alerts=[]), Q(state__in=BADLY_ENDED)
    active = rows.filter(_in(going_on_chains), ~is_session, ~is_step | has_alert)
    ended = rows.filter(_in(ended_chains), ~is_step, ~is_session | Q(state=State.FAILED)).exclude(_in(going_on_chains))
    pipelines = user.pipelines.filter(steps__job__in=going_on_chains)
    return Summary(
        look.since,
        some(active.order_by(_first(has_alert, Q(state=State.RUNNING)), "-created_at")),
        some(rows.filter(_in(going_on_chains), is_session).prefetch_related("sessions").order_by("-created_at")),
        _with_progress(pipelines),
        some(ended.order_by(_first(has_failed), "-ended_at")),
        _with_progress(user.pipelines.filter(steps__job__in=ended_chains).exclude(pk__in=pipelines)),
    )


def _with_progress(pipelines: QuerySet[Pipeline]) -> Some:
    found = some(pipelines.distinct())
    return Some(progress.of_all(found.shown) if found.count else [], found.count)


def _in(chains: QuerySet[Any, Any]) -> Q:
    return Q(pk__in=chains) | Q(origin__in=chains)


def _first(*conditions: Q) -> Case:
    return Case(*(When(each, then=rank) for rank, each in enumerate(conditions)), default=len(conditions))


def some(rows: QuerySet[Any]) -> Some:
    shown = list(rows[:MOST_SHOWN])
    return Some(shown, rows.count() if len(shown) == MOST_SHOWN else len(shown))
