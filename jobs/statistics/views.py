from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from accounts.lookups import is_from_htmx, signed_in
from accounts.models import User
from clusters.models import Cluster
from common.problems import Problem
from jobs.statistics import columns, numbers, tables
from jobs.statistics.aggregation import report_on
from jobs.statistics.figures import Report
from jobs.statistics.selection import PERIODS, UsageQuery, may_see_site, select


@require_safe
@vary_on_headers("HX-Request")
def usage(request: HttpRequest) -> HttpResponse:
    user, query = signed_in(request), UsageQuery(data=request.GET)
    if not query.is_valid():
        raise Problem("invalid", _("This address asks for a period, a cluster or a scope that does not exist."))
    asked = query.validated_data
    context = {
        "asked": asked,
        "periods": PERIODS,
        "clusters": _clusters_of(user, asked["cluster"]),
        "may_see_site": may_see_site(user),
        **_figures(report_on(select(user, **asked))),
    }
    is_fragment = is_from_htmx(request)
    return render(request, "statistics/_figures.html" if is_fragment else "statistics/usage.html", context)


def _clusters_of(user: User, chosen: str) -> QuerySet[Cluster]:
    if may_see_site(user):
        return Cluster.objects.all()
    return Cluster.objects.filter(Q(pk__in=user.registrations.values("cluster")) | Q(name=chosen))


def _figures(report: Report) -> dict[str, object]:
    total, series = report.total, columns.series_of(report)
    return {
        "has_jobs": bool(total.jobs),
        "totals": [
            (_("Core-hours"), numbers.hours(total.core_hours)),
            (_("GPU-hours"), numbers.hours(total.gpu_hours)),
            (_("Jobs"), numbers.count(total.jobs)),
            (_("Mean wait"), numbers.duration(report.waits.mean_seconds) or "—"),
        ],
        "core_chart": columns.chart_of(report.months, series, lambda amount: amount.core_hours),
        "gpu_chart": columns.chart_of(report.months, series, lambda amount: amount.gpu_hours),
        "queues": tables.queues(report),
        "outcomes": tables.outcomes(report),
        "waits": tables.waits(report.waits),
        "waits_by_queue": tables.waits_by_queue(report),
        "users": tables.ranking(_("User"), report.users),
        "accounts": tables.ranking(_("Account"), report.accounts),
    }
