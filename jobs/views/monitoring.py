from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from accounts.rest import signed_in
from clusters.models import Registration
from clusters.problems import ClusterProblem
from jobs import actions
from jobs.filters import JobFilter
from jobs.models import Watch
from jobs.states import SCHEDULED

PAGE_SIZE = 50


def home(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    return redirect("monitoring" if user.jobs.exists() else "submit")


@vary_on_headers("HX-Request")
def monitoring(request: HttpRequest) -> HttpResponse:
    """Reads the database only, however the clusters are doing."""
    user = signed_in(request)
    jobs = JobFilter(request.GET, user.jobs.select_related("cluster", "registration__watch").defer("findings"))
    waited_on = user.jobs.filter(state__in=SCHEDULED).values("registration")
    watches = list(Watch.objects.filter(registration__in=waited_on).select_related("registration__cluster"))
    context = {
        "filter": jobs,
        "page": Paginator(jobs.qs, PAGE_SIZE).get_page(request.GET.get("page")),
        "is_filtered": any(request.GET.get(name) for name in jobs.filters),
        "registrations": Registration.objects.active().filter(user=user),
        "checked_at": min((watch.checked_at for watch in watches if watch.checked_at), default=None),
        "problems": [
            ClusterProblem(watch.registration.cluster, watch.problem, watch.problem_detail)
            for watch in watches
            if watch.problem
        ],
        "lapsing": [watch.registration for watch in watches if watch.registration.key_lapses_soon],
    }
    return render(request, "jobs/_table.html" if "HX-Request" in request.headers else "jobs/monitoring.html", context)


@require_POST
def reload(request: HttpRequest) -> HttpResponse:
    actions.reload(signed_in(request))  # The table shows any problem.
    query = {name: value for name in (*JobFilter.base_filters, "page") if (value := request.POST.get(name))}
    return redirect(reverse("monitoring", query=query))
