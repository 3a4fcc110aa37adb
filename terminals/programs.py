"""What runs in a terminal, and what its end means."""

import re
from uuid import UUID

from clusters.problems import ClusterProblem
from clusters.transport import scripts
from clusters.transport.paths import RemotePath
from clusters.transport.shell import printable
from jobs import escapes, interactive
from jobs.models import Job

COMMAND_SHOWN = re.compile(rb"\x1b\[2m\$ .*\n")  # By start.sh. A profile's greetings come before it.
MAX_BEFORE_THE_ID = 2**17


class LoginShell:
    needs_profile = False  # The user's own shell reads it.
    job_id: UUID | None = None

    def __init__(self, folder: RemotePath) -> None:
        self.script = scripts.filled(__package__, "start", folder=folder, submit="")

    def read(self, printed: bytes) -> None:
        """Called with each piece of output."""

    def end(self, cause: str, problem: ClusterProblem | None) -> None:
        """Called once."""


class JobShell(LoginShell):
    needs_profile = True

    def __init__(self, job: Job, command: str) -> None:
        prologue = job.cluster.command_prologue
        self.script = scripts.filled(__package__, "start", folder="", submit=command, prologue=prologue)
        self.job_id, self._job, self._printed = job.pk, job, b""

    def read(self, printed: bytes) -> None:
        if self._job.scheduler_id or len(self._printed) > MAX_BEFORE_THE_ID:
            return
        self._printed += printed
        if scheduler_id := self._job.adapter.parse_interactive(self._said()):
            interactive.accept(self._job, scheduler_id)

    def end(self, cause: str, problem: ClusterProblem | None) -> None:
        if problem:
            interactive.note_failure(self._job, problem)
        elif cause == "exited":
            interactive.note_exit(self._job, self._said().strip())
        else:
            interactive.abandon(self._job, "terminal_lost" if cause in ("stopping", "failed") else "unattended")

    def _said(self) -> str:
        return escapes.as_shown(printable(b"".join(COMMAND_SHOWN.split(self._printed, 1)[1:])))[0]
