import uuid
from collections.abc import Callable
from typing import Any

from csp.decorators import csp_update
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from accounts import sessions
from accounts.lookups import signed_in
from clusters.lookups import own_registration
from common.queries import whole_number
from filebrowser.transfer.http import requested_path
from gateway.websockets import hand_over
from jobs import kinds, nodes
from jobs.lookups import own_job
from jobs.views.job import status_context
from terminals import attaching
from terminals.relay import size_of

# xterm.js draws with them.
with_inline_styles: Callable[[Any], Any] = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})


def first_cluster(request: HttpRequest) -> HttpResponse:
    registrations = signed_in(request).registrations.active().order_by("-cluster__allows_terminals", "pk")
    registration = registrations.first()
    return redirect("terminal", registration.cluster.name) if registration else redirect("register")


@with_inline_styles
def login_page(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    attaching.check_allowed(registration)
    requested_path(request, registration)  # A refused socket could not say what is wrong with it.
    _renew_session(request)
    context = {
        "registration": registration,
        "registrations": signed_in(request).registrations.active().filter(cluster__allows_terminals=True),
        "socket": reverse("terminal-socket", args=[cluster, uuid.uuid4()]),
        "grace_seconds": settings.TERMINAL_GRACE_SECONDS,
    }
    return render(request, "terminals/login.html", context)


@with_inline_styles
def job_page(request: HttpRequest, pk: str) -> HttpResponse:
    job = own_job(request, pk)
    if not (job.behaviour.has_terminal and job.is_active):
        return redirect(job)
    _renew_session(request)
    context = {"socket": reverse("job-terminal-socket", args=[pk]), "grace_seconds": settings.TERMINAL_GRACE_SECONDS}
    return render(request, "terminals/job.html", context | status_context(job))


@with_inline_styles
def node_page(request: HttpRequest, pk: str) -> HttpResponse:
    job = own_job(request, pk)
    nodes.command(job)  # A refused socket could not say what is wrong.
    _renew_session(request)
    socket = reverse("node-terminal-socket", args=[pk, uuid.uuid4()])
    context = {"beside": job, "socket": socket, "grace_seconds": settings.TERMINAL_GRACE_SECONDS}
    return render(request, "terminals/node.html", context)


def node_socket(request: HttpRequest, pk: str, terminal: uuid.UUID) -> HttpResponse:
    job = own_job(request, pk)
    job_id = "" if "again" in request.GET else str(job.pk)
    return hand_over(request, attaching.to_node(job.registration, _page(request, terminal), job_id))


def login_socket(request: HttpRequest, cluster: str, pk: uuid.UUID) -> HttpResponse:
    registration = own_registration(request, cluster)
    folder = None if "again" in request.GET else requested_path(request, registration)
    return hand_over(request, attaching.to_login_shell(registration, _page(request, pk), folder))


def job_socket(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    job = get_object_or_404(signed_in(request).jobs, pk=pk, kind__in=kinds.WITH_A_TERMINAL)
    return hand_over(request, attaching.to_job(job.registration, _page(request, pk)))


def _page(request: HttpRequest, pk: uuid.UUID) -> attaching.Page:
    size = size_of(whole_number(request.GET.get("columns")) or 80, whole_number(request.GET.get("rows")) or 24)
    return attaching.Page(str(pk), size, sessions.digest(request.session.session_key))


def _renew_session(request: HttpRequest) -> None:
    """A terminal ends with its session, which may have had only minutes left."""
    request.session.modified = True
