"""Which jobs a report covers, and who may ask for it."""

from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers

from accounts.models import User
from clusters.models import Cluster
from common.problems import Problem
from jobs.models import Job, Tally
from jobs.states import ENDED

PERIODS = (3, 12, 36)


class UsageQuery(serializers.Serializer):
    months = serializers.ChoiceField(PERIODS, default=12, help_text="Calendar months, this one included.")
    cluster = serializers.SlugField(default="", allow_blank=True, help_text="All of them, if left out.")
    scope = serializers.ChoiceField(("own", "site"), default="own", help_text="`site` needs `jobs.view_job`.")


@dataclass(frozen=True)
class Selection:
    user: User | None  # None for the whole site.
    cluster: Cluster | None
    edges: list[datetime]  # The start of each month, then the end of the last.

    @property
    def months(self) -> list[date]:
        return [edge.date() for edge in self.edges[:-1]]

    def jobs(self) -> QuerySet[Job]:
        jobs = Job.objects.filter(
            user=self.user, state__in=ENDED, ended_at__gte=self.edges[0], ended_at__lt=self.edges[-1]
        )
        return (jobs.filter(cluster=self.cluster) if self.cluster else jobs).order_by()

    def tallies(self, by: Tally.By) -> QuerySet[Tally]:
        rows = Tally.objects.filter(by=by, month__range=(self.months[0], self.months[-1]))
        return rows.filter(cluster=self.cluster) if self.cluster else rows


def may_see_site(user: User) -> bool:
    return user.has_perm("jobs.view_job")


def select(user: User, months: int, cluster: str, scope: str) -> Selection:
    if scope == "site" and not may_see_site(user):
        raise Problem("permission_denied", _("Only administrators can see the usage of the whole site."), 403)
    chosen = Cluster.objects.filter(name=cluster).first() if cluster else None
    if cluster and not chosen:
        raise Problem("not_found", _("There is no cluster of that name."), 404)
    if scope == "site":
        return Selection(None, chosen, _month_edges(months, timezone.get_default_timezone()))
    return Selection(user, chosen, _month_edges(months, timezone.get_current_timezone()))


def _month_edges(months: int, zone: tzinfo) -> list[datetime]:
    now = timezone.localtime(timezone=zone)
    following = now.year * 12 + now.month
    return [datetime(n // 12, n % 12 + 1, 1, tzinfo=now.tzinfo) for n in range(following - months, following + 1)]
