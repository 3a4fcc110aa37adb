"""What runs in a terminal, and what its end means."""

import re
from contextlib import suppress
from datetime import datetime
from uuid import UUID

from django.db import Error as DatabaseError

from clusters.problems import ClusterProblem
from clusters.transport import scripts
from clusters.transport.connection import Connection
from clusters.transport.paths import RemotePath
from clusters.transport.shell import printable
from jobs import escapes, interactive, nodes
from jobs.models import Job
from terminals import holder

COMMAND_SHOWN = re.compile(rb"\x1b\[2m\$ .*\n")  # By start.sh. A profile's greetings come before it.
MAX_BEFORE_THE_ID = 2**17


class LoginShell:
    needs_profile = False  # The user's own shell reads it.
    job_id: UUID | None = None
    goes_on = False  # After its terminal has ended.

    def __init__(self, folder: RemotePath) -> None:
        self.script = scripts.filled(f"{__package__}.remote", "start", folder=folder, submit="")

    def read(self, printed: bytes) -> None:
        """Called with each piece of output, and with none while there is none."""

    def leave(self, connection: Connection, cause: str) -> str:
        """Called once the channel has closed, unless the connection has too. Returns the true cause."""
        return cause

    def end(self, cause: str, problem: ClusterProblem | None) -> None:
        """Called once."""


class NodeShell(LoginShell):
    """Beside a job that is running. Its end leaves the job alone."""

    needs_profile = True

    def __init__(self, job: Job) -> None:
        command = f"{nodes.command(job, with_terminal=True)} bash -l"
        values = {"folder": job.directory or "", "submit": command, "prologue": job.cluster.command_prologue}
        self.script = scripts.filled(f"{__package__}.remote", "start", **values) + 'eval "exec $submit"'


class JobShell(LoginShell):
    def __init__(self, job: Job, command: str | None = None) -> None:
        """Without a command, it attaches to the one that an earlier terminal started."""
        self.job_id, self._job, self._printed, self._found_id = job.pk, job, b"", ""
        self._ended_at: datetime | None = None
        self._was_killed = False
        self._is_new = self.needs_profile = command is not None
        if command:
            self.script = holder.start_script(job, command)
        else:  # A job whose id was never read could be neither followed nor cancelled.
            self.script = holder.attach_script(job) if job.scheduler_id else "exit"

    def read(self, printed: bytes) -> None:
        if printed and self._is_new and not self._found_id and len(self._printed) <= MAX_BEFORE_THE_ID:
            self._printed += printed
            self._found_id = self._job.adapter.parse_interactive(self._said()) or ""
        if self._found_id and not self._job.scheduler_id:
            with suppress(DatabaseError):  # The next call tries again.
                self._job = interactive.accept(self._job, self._found_id)

    def leave(self, connection: Connection, cause: str) -> str:
        if cause == "exited" and (self._is_new or self._job.scheduler_id):
            found = holder.look(connection, self._job)
            if isinstance(found, holder.End):
                self._ended_at, self._was_killed = None if self._is_new else found.at, found.was_killed
            return "taken" if found == "held" else "lost" if found == "gone" and not self._is_new else cause
        if cause != "stopping":
            holder.hang_up(connection, self._job)
        return "lost" if cause == "exited" else cause

    def end(self, cause: str, problem: ClusterProblem | None) -> None:
        if problem and self._is_new and not self._printed:
            interactive.note_failure(self._job, problem)
        elif problem or cause in ("stopping", "failed", "taken"):
            self.goes_on = True
            if cause == "stopping":
                interactive.let_go(self._job)
        elif cause == "exited":
            interactive.note_exit(self._job, self._said().strip(), self._ended_at, was_killed=self._was_killed)
        else:
            interactive.abandon(self._job, "terminal_lost" if cause == "lost" else "unattended")

    def _said(self) -> str:
        return escapes.as_shown(printable(b"".join(COMMAND_SHOWN.split(self._printed, 1)[1:])))[0]
