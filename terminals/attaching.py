"""In the gateway: find or start the terminal that a page asks for, and relay between the two."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import NamedTuple, NoReturn
from uuid import UUID

from django.utils.translation import gettext as _

import gateway
from clusters import access
from clusters.models import Registration
from clusters.problems import ClusterProblem
from clusters.transport.paths import RemotePath
from clusters.transport.terminal import Size
from common.database import give_back
from common.problems import Problem
from gateway.viewer import Viewer
from gateway.wire import Wire
from jobs import interactive
from terminals import supervisor
from terminals.programs import JobShell, LoginShell, NodeShell
from terminals.relay import relay, say_ended
from terminals.terminal import Terminal


@gateway.crosses_by_fields
class Page(NamedTuple):
    terminal_id: str
    size: Size
    session_digest: str


@gateway.conversation
def to_login_shell(wire: Wire, registration: Registration, page: Page, folder: RemotePath | None) -> None:
    """Without a folder, only to one that is there: a new shell would look as if the user's work still were."""

    _attach(wire, registration, page, _gone if folder is None else partial(LoginShell, folder))


@gateway.conversation
def to_node(wire: Wire, registration: Registration, page: Page, job_id: str) -> None:
    """Without a job, only to one that is there."""
    _attach(wire, registration, page, lambda: NodeShell(registration.jobs.get(pk=job_id)) if job_id else _gone())


@gateway.conversation
def to_job(wire: Wire, registration: Registration, page: Page) -> None:
    def program() -> JobShell:
        job = registration.jobs.get(pk=page.terminal_id)
        if not job.attempt_number and (command := interactive.begin(job)):
            return JobShell(job, command)
        if not interactive.can_attach(job):
            raise Problem("gone", _("This job's shell has ended."), 410)
        return JobShell(job)

    _attach(wire, registration, page, program)


def check_allowed(registration: Registration) -> None:
    access.check_admitted(registration)
    if not registration.cluster.allows_terminals:
        raise ClusterProblem(registration.cluster, "terminals_off")


def _gone() -> NoReturn:
    raise Problem("gone", _("This terminal has ended: it was left alone, or the portal was restarted."), 410)


def _attach(wire: Wire, registration: Registration, page: Page, program: Callable[[], LoginShell]) -> None:
    with closing(Viewer(wire)) as viewer:
        try:
            check_allowed(registration)
            terminal = supervisor.find_or_start(
                registration.user_id,
                UUID(page.terminal_id),
                lambda: Terminal(registration, program(), page.size, page.session_digest),
            )
        except Problem as problem:
            say_ended(viewer, problem.message)
            return
        give_back()
        terminal.attach(viewer.wake, page.session_digest)
        try:
            if relay(viewer, terminal):
                supervisor.forget(terminal)
        finally:
            terminal.detach(viewer.wake)
