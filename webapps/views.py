"""The page of a user's sessions, and the ways into one."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from csp.decorators import csp_update
from django.contrib import messages
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST
from django.views.decorators.vary import vary_on_headers

from accounts.lookups import is_from_htmx, signed_in
from accounts.sessions import digest
from clusters import access
from clusters.lookups import own_registration
from clusters.problems import ClusterProblem
from common.problems import Problem
from common.queries import whole_number
from filebrowser.transfer.http import requested_path
from jobs import actions, escapes, kinds, output, pacing, sessions
from jobs.explanations import problem_of
from jobs.lookups import own_job
from jobs.models import Job, Session
from jobs.models.session import WebState
from jobs.polling import polls
from jobs.states import ACTIVE
from webapps import installing, offers, origins, paths, ports, visits

ENDED_SHOWN_FOR, MOST_CARDS, MOST_ENDED, LOG_LINES = timedelta(hours=1), 200, 3, 15

# A browser holds the redirect that follows a form to this too.
leads_to_sessions: Callable[[Any], Any] = csp_update({"form-action": [f"*.{origins.domain()}:*"]})


@vary_on_headers("HX-Request")
def page(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    is_recent = Q(state__in=ACTIVE) | Q(ended_at__gt=timezone.now() - ENDED_SHOWN_FOR)
    own = user.jobs.filter(is_recent, kind__in=[kinds.WEB.code, kinds.INSTALLATION.code], is_removed=False)
    own = own.select_related("cluster", "application", "registration__cluster", "registration__watch")
    jobs = sorted(own.prefetch_related("sessions")[:MOST_CARDS], key=lambda job: not job.is_active)
    jobs = installing.without_what_is_done(jobs)[: sum(job.is_active for job in jobs) + MOST_ENDED]
    seconds = min((_follow(job, looks=is_from_htmx(request)) for job in jobs if job.is_active), default=None)
    context: dict[str, Any] = {"jobs": jobs, "seconds": seconds, "now": timezone.now()}
    if is_from_htmx(request):
        return render(request, "webapps/_cards.html", context)
    context["offers"] = [offer for registration in user.registrations.active() for offer in offers.of(registration)]
    return render(request, "webapps/page.html", context)


@require_GET
@never_cache
def open_session(request: HttpRequest, pk: str) -> HttpResponse:
    if (session := own_job(request, pk).session) is None:
        raise Http404
    return _enter(request, session, paths.target(session, session.opens))


@require_GET
@never_cache
def open_path(request: HttpRequest, cluster: str, application: str) -> HttpResponse:
    """In a session that can show it, or else in a new one."""
    registration = own_registration(request, cluster)
    chosen = get_object_or_404(registration.cluster.applications.web(), name=application)
    path = requested_path(request, registration)
    session = paths.session_for(registration, chosen, path)
    if session is None:
        query = paths.launch_values(registration, chosen, path)
        return redirect(reverse("launch", args=[cluster, application], query=query))
    if session.state is WebState.READY:
        return _enter(request, session, paths.target(session, path))
    Session.objects.filter(pk=session.pk).update(opens=path)
    return redirect("sessions")


@leads_to_sessions
def own_ports(request: HttpRequest, pk: str) -> HttpResponse:
    job = own_job(request, pk)
    if request.method == "POST":
        return _enter(request, ports.session_for(job, whole_number(request.POST.get("port")) or 0))
    return render(request, "webapps/ports.html", {"job": job, "ports": ports.listed(job)})


@require_POST
def act(request: HttpRequest, pk: str, action: str) -> HttpResponse:
    job = own_job(request, pk)
    try:
        installing.install_and_launch(job) if action == "install" else actions.act("cancel", job)
    except Problem as problem:
        messages.error(request, problem.message)
    return redirect("sessions")


def log(request: HttpRequest, pk: str) -> HttpResponse:
    job = own_job(request, pk)
    with access.connect(job.registration) as connection:
        said = output.last_errors(connection.run(output.last_errors_command(job, None))) if job.scheduler_id else ""
    lines = escapes.as_shown(said)[0].strip().splitlines()[-LOG_LINES:]
    return render(request, "webapps/_log.html", {"text": "\n".join(lines)})


def _follow(job: Job, *, looks: bool) -> int:
    """Returns how soon to ask again."""
    seconds, session = pacing.seconds_to_wait(job), job.session
    if session and session.state is WebState.STARTING:
        seconds = pacing.FASTEST_SECONDS
    if looks and session and not session.port and seconds == pacing.FASTEST_SECONDS and not problem_of(job):
        with suppress(ClusterProblem):  # A worker's look could be a second older than the page's own.
            sessions.look(session)
            if session.port and session.state is WebState.WAITING:
                polls.poll(job.registration)
                job.refresh_from_db(fields=["state", "started_at", "nodes"])
    is_ready = session is not None and session.state is WebState.READY
    pacing.note_viewer(job)
    return pacing.SLOWEST_SECONDS if is_ready else seconds


def _enter(request: HttpRequest, session: Session, target: str | None = None) -> HttpResponse:
    request.session.modified = True  # The visit ends with this sign-in, which may have had only minutes left.
    return redirect(visits.new_link(request, session, digest(request.session.session_key), target or "/"))
