import uuid
from collections.abc import Callable
from typing import Any

from csp.decorators import csp_update
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts import sessions
from accounts.lookups import signed_in
from clusters import access
from clusters.lookups import own_registration
from clusters.models import Registration
from clusters.problems import ClusterProblem
from common.database import give_back
from common.problems import Problem
from common.queries import whole_number
from filebrowser.transfer.http import requested_path
from jobs import interactive, kinds
from jobs.lookups import own_job
from jobs.views.job import status_context
from terminals import supervisor
from terminals.programs import JobShell, LoginShell
from terminals.relay import relay, say_ended, size_of
from terminals.terminal import Terminal
from terminals.websocket import WebSocket

# xterm.js draws with them.
with_inline_styles: Callable[[Any], Any] = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})


def first_cluster(request: HttpRequest) -> HttpResponse:
    registrations = signed_in(request).registrations.active().order_by("-cluster__allows_terminals", "pk")
    registration = registrations.first()
    return redirect("terminal", registration.cluster.name) if registration else redirect("register")


@with_inline_styles
def login_page(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    _check_allowed(registration)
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


def login_socket(request: HttpRequest, cluster: str, pk: uuid.UUID) -> HttpResponse:
    registration = own_registration(request, cluster)

    def program() -> LoginShell:
        if "again" in request.GET:  # A new shell in its place would look as if the user's work were still there.
            raise _gone()
        return LoginShell(requested_path(request, registration))

    return _serve(request, registration, pk, program)


def job_socket(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    job = get_object_or_404(signed_in(request).jobs, pk=pk, kind__in=kinds.WITH_A_TERMINAL)

    def program() -> JobShell:
        if not job.attempt_number and (command := interactive.begin(job)):
            return JobShell(job, command)
        if not interactive.can_attach(job):
            raise Problem("gone", _("This job's shell has ended."), 410)
        return JobShell(job)

    return _serve(request, job.registration, pk, program)


def _serve(
    request: HttpRequest, registration: Registration, pk: uuid.UUID, program: Callable[[], LoginShell]
) -> HttpResponse:
    size = size_of(whole_number(request.GET.get("columns")) or 80, whole_number(request.GET.get("rows")) or 24)
    session_digest = sessions.digest(request.session.session_key)
    with WebSocket(request) as socket:
        try:
            _check_allowed(registration)
            terminal = supervisor.find_or_start(
                registration.user_id, pk, lambda: Terminal(registration, program(), size, session_digest)
            )
        except Problem as problem:
            say_ended(socket, problem.message)
        else:
            give_back()
            terminal.attach(socket.wake, session_digest)
            try:
                if relay(socket, terminal):
                    supervisor.forget(terminal)
            finally:
                terminal.detach(socket.wake)
    return HttpResponse(status=204)


def _renew_session(request: HttpRequest) -> None:
    """A terminal ends with its session, which may have had only minutes left."""
    request.session.modified = True


def _check_allowed(registration: Registration) -> None:
    access.check_admitted(registration)
    if not registration.cluster.allows_terminals:
        raise ClusterProblem(registration.cluster, "terminals_off")


def _gone() -> Problem:
    return Problem("gone", _("This terminal has ended: it was left alone, or the portal was restarted."), 410)
