"""One terminal. A thread of its own holds its channel and reads its output, whether or not a page is attached."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import datetime

from django.db import connection as database
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts import audit
from clusters import access
from clusters.access import connections, ways
from clusters.auth import installed_keys
from clusters.models import Registration
from clusters.problems import ClusterProblem
from clusters.transport.errors import Unreachable
from clusters.transport.terminal import Pty, Size
from common.database import give_back
from terminals.output import Output
from terminals.programs import LoginShell

SECONDS_BETWEEN_LOOKS = 0.5
LOGINS_TO_FIND_A_JOB = 12
ENDINGS = {
    "exited": _("The shell has ended."),
    "unattended": _("This terminal was closed because no page was attached to it."),
    "signed_out": _("This terminal was closed because your session has ended."),
    "withdrawn": _("This terminal was closed because its cluster no longer allows it, or is no longer registered."),
    "stopping": _("This terminal was closed because the portal is being stopped or restarted."),
    "cancelled": _("You cancelled it."),
    "taken": _("This terminal has been opened in another tab. Reload to take it back."),
    "lost": _("This job's shell can no longer be reached, so the job is being cancelled."),
    "failed": _("The portal failed, and has logged why. Submitted jobs are not affected."),
}

logger = logging.getLogger(__name__)


class Terminal:
    def __init__(self, registration: Registration, program: LoginShell, size: Size, session_digest: str) -> None:
        self.registration, self.program, self.session_digest = registration, program, session_digest
        self.typed_at: datetime | None = None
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

    def attach(self, viewer: Callable[[], None], session_digest: str) -> None:
        """A page that was attached finds that it no longer is."""
        with self._lock:
            earlier, self.viewer, self.session_digest = self.viewer, viewer, session_digest
        if earlier:
            earlier()

    def detach(self, viewer: Callable[[], None]) -> None:
        with self._lock:
            if self.viewer == viewer:
                self.viewer, self._left_at = None, time.monotonic()

    def sign_out(self, session_digest: str) -> None:
        """Unless another session has attached meanwhile. A job loses only its page."""
        with self._lock:
            if session_digest != self.session_digest:
                return
            if not self.program.job_id:
                self.close("signed_out")
            elif viewer := self.viewer:
                self.viewer, self._left_at = None, time.monotonic()
                viewer()

    @property
    def seconds_unattended(self) -> float:
        return 0 if self.viewer else time.monotonic() - self._left_at

    @property
    def ending(self) -> str:
        if self._problem and self.program.goes_on:
            return _("%s The job goes on. Reload this page to attach to it again.") % self._problem.message
        return self._problem.message if self._problem else str(ENDINGS[self._cause])

    @property
    def was_interrupted(self) -> bool:
        """So that its page should just attach again."""
        return bool(self.program.goes_on and self._pty and self._cause in ("stopping", "connection_lost"))

    def write(self, typed: bytes) -> int:
        self.typed_at = timezone.now()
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
                if self._cause == "exited":  # What has ended is not known: a job's shell, or only the way to it.
                    self._cause = ""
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
        self._attend()
        # A cluster's name may lead to several login nodes, and a job's command runs on only one.
        for _login in range(LOGINS_TO_FIND_A_JOB):
            if self._cause != "lost" or not ways.of(self.registration).is_unattended:
                break
            access.retire_connection(self.registration)
            self._cause = ""
            self._attend()

    def _attend(self) -> None:
        access.check_admitted(self.registration)
        with access.explained(self.registration.cluster):
            connection = connections.direct(self.registration)
            with connection.terminal(self.program.script, self._size, login=self.program.needs_profile) as pty:
                self._pty = pty
                pty.resize(self._size)
                while not self._cause:
                    if not self._pass_on(pty):
                        if pty.is_cut_off:
                            raise Unreachable("connection_closed" if connection.is_withdrawn else "connection_lost")
                        self.close("exited")
            self._cause = self.program.leave(connection, self._cause)

    def _pass_on(self, pty: Pty) -> bool:
        """Returns False at the end of the output."""
        printed = None
        if self.output.wait_for_room(SECONDS_BETWEEN_LOOKS):
            with suppress(TimeoutError):
                printed = pty.read(SECONDS_BETWEEN_LOOKS)
                self.output.append(printed)
                self._wake_viewer()
        elif not self.viewer:  # A program must not wait for a page that has gone. A flood is only slowed.
            self.output.mark_shown(self.output.end)
        self.program.read(printed or b"")
        give_back()
        return printed != b""

    def _wake_viewer(self) -> None:
        if viewer := self.viewer:
            viewer()

    def _audit(self, action: str, **values: str) -> None:
        job = {"job": str(self.program.job_id)} if self.program.job_id else {}
        audit.record(action, self.registration.user, cluster=self.registration.cluster.name, **job, **values)
