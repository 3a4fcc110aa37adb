from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe
from django.views.decorators.vary import vary_on_headers

from accounts.lookups import is_from_htmx, signed_in
from budgets import reading
from clusters.info import overview
from clusters.lookups import own_registration
from clusters.models import ClusterStatus
from clusters.problems import ClusterProblem
from jobs.polling.followed import IS_WAITED_ON
from portal.home import looks, summary


@require_safe
@vary_on_headers("HX-Request")
def home(request: HttpRequest) -> HttpResponse:
    """Reads the database only. The budget and the queues load afterwards."""
    user, is_part = signed_in(request), is_from_htmx(request)
    registrations = list(user.registrations.active().annotate(is_waited_on=IS_WAITED_ON).select_related("watch"))
    watches = [each.watch for each in registrations if each.is_waited_on and hasattr(each, "watch")]
    is_newcomer = not user.jobs.exists()
    if is_newcomer and not (registrations or is_part):
        return redirect("register")
    context: dict[str, Any] = {
        "summary": summary.of(user, looks.last(user) if is_part else looks.note(user)),
        "problems": [ClusterProblem.noted_on(each, each.registration.cluster) for each in watches if each.problem],
    }
    if is_part:
        return render(request, "home/_work.html", context)
    context |= {
        "is_newcomer": is_newcomer,
        "is_demo": settings.LOCAL_HOME is not None,
        "templates": summary.some(user.templates.select_related("application")),
        "budgets": [*map(reading.known, registrations)],
    }
    return render(request, "home/page.html", context)


@require_POST
def mark_as_seen(request: HttpRequest) -> HttpResponse:
    looks.note(signed_in(request), clears_news=True)
    return redirect("home")


@require_safe
def queues(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    loads, status = overview.queue_loads(registration), ClusterStatus.objects.get(cluster=registration.cluster)
    own = [each for each in registration.cluster.queues.all() if each.is_open and each.admits(registration.groups)]
    context = {
        "loads": [loads[each.name] for each in own if loads[each.name]["waiting"] is not None],
        "problem": ClusterProblem.noted_on(status, registration.cluster),
    }
    return render(request, "home/_queues.html", context)
