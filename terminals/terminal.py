"""One terminal. A thread of its own holds its channel and reads its output, whether or not a page is attached."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from django.db import connection as database
from django.utils.translation import gettext_lazy as _

from accounts import audit
from accounts.database import give_back
from clusters import access, installed_keys
from clusters.models import Registration
from clusters.problems import ClusterProblem
from clusters.transport.errors import Unreachable
from clusters.transport.terminal import Pty, Size
from terminals.output import Output
from terminals.programs import LoginShell

SECONDS_BETWEEN_LOOKS = 0.5
ENDINGS = {
    "exited": _("The shell has ended."),
    "unattended": _("This terminal was closed because no page was attached to it."),
    "signed_out": _("This terminal was closed because your session has ended."),
    "withdrawn": _("This terminal was closed because its cluster no longer allows it, or is no longer registered."),
    "stopping": _("This terminal was closed because the portal is being stopped or restarted."),
    "cancelled": _("You cancelled it."),
    "failed": _("The portal failed, and has logged why. Submitted jobs are not affected."),
}

logger = logging.getLogger(__name__)


class Terminal:
    def __init__(self, registration: Registration, program: LoginShell, size: Size, session_key: str) -> None:
        self.registration, self.program, self.session_key = registration, program, session_key
        self.output = Output()
        self.has_ended = False
        self.viewer: Callable[[], None] | None = None  # Wakes the socket of the page that is attached.
        self._size, self._left_at = size, time.monotonic()
        self._cause = ""
        self._problem: ClusterProblem | None = None
        self._pty: Pty | None = None
        self._lock = threading.Lock()

    def start(self) -> None:
        self._audit("terminal_opened")
        threading.Thread(target=self._live, name="terminal", daemon=True).start()

    def close(self, cause: str) -> None:
        self._cause = self._cause or cause

    def attach(self, viewer: Callable[[], None], session_key: str) -> None:
        """A page that was attached finds that it no longer is."""
        with self._lock:
            earlier, self.viewer, self.session_key = self.viewer, viewer, session_key
        if earlier:
            earlier()

    def detach(self, viewer: Callable[[], None]) -> None:
        with self._lock:
            if self.viewer == viewer:
                self.viewer, self._left_at = None, time.monotonic()

    @property
    def seconds_unattended(self) -> float:
        return 0 if self.viewer else time.monotonic() - self._left_at

    @property
    def ending(self) -> str:
        return self._problem.message if self._problem else str(ENDINGS[self._cause])

    def write(self, typed: bytes) -> int:
        return self._pty.write(typed) if self._pty else 0

    def resize(self, size: Size) -> None:
        self._size = size
        if self._pty:
            self._pty.resize(size)

    def _live(self) -> None:
        with closing(database):
            try:
                self._run()
            except ClusterProblem as problem:
                self._problem = None if self._cause else problem
                self.close(problem.code)
            except Exception:
                logger.exception("A terminal of %s failed.", self.registration)
                self.close("failed")
            try:
                self.program.end(self._cause, self._problem)
                self._audit("terminal_closed", cause=self._cause)
            finally:
                self.has_ended = True
                self._wake_viewer()

    def _run(self) -> None:
        installed_keys.match_terminal_setting(self.registration)
        with (
            access.connect_aside(self.registration, access.TERMINALS) as connection,
            connection.terminal(self.program.script, self._size, login=self.program.needs_profile) as pty,
        ):
            self._pty = pty
            pty.resize(self._size)
            while not self._cause:
                with suppress(TimeoutError):
                    if self.output.wait_for_room(SECONDS_BETWEEN_LOOKS) and not self._pass_on(pty):
                        if not connection.is_open:
                            raise Unreachable("connection_lost")
                        self.close("exited")

    def _pass_on(self, pty: Pty) -> bool:
        printed = pty.read(SECONDS_BETWEEN_LOOKS)
        self.output.append(printed)
        self._wake_viewer()
        self.program.read(printed)
        give_back()
        return bool(printed)

    def _wake_viewer(self) -> None:
        if viewer := self.viewer:
            viewer()

    def _audit(self, action: str, **values: str) -> None:
        job = {"job": str(self.program.job_id)} if self.program.job_id else {}
        audit.record(action, self.registration.user, cluster=self.registration.cluster.name, **job, **values)
