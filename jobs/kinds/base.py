from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from django.utils import timezone

from clusters.schedulers.status import JobRef
from clusters.transport.paths import RemotePath
from filebrowser.browse.reading import Source
from jobs.remote.results import Place
from jobs.states import State
from jobs.verdicts import Verdict

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

    from clusters.models import Cluster
    from jobs.models import Job

NOTHING = ":"  # As a command.
JOINED = ".joined"  # Ends the name of an error file that does not exist, because errors go to the output.
NO_FILE = RemotePath("/nonexistent/file")


class Kind:
    """The defaults are those of a job of which only the scheduler knows anything."""

    code: str

    # How it is sent.
    form_route = ""  # The form that makes one, if the portal does.
    is_sent_by_a_worker = False
    has_terminal = False  # Which sends it, and then keeps putting off its next action.
    has_session = False
    first_state = State.QUEUED

    def is_allowed_on(self, cluster: Cluster) -> bool:
        return True

    def first_action_at(self) -> datetime:
        return timezone.now()

    def runner(self, job: Job) -> Sequence[str]:
        """The command under which the wrapper runs the script, if any."""
        return ()

    def is_untouched(self, job: Job) -> bool:
        """Whether a cancel can end it at once, since no scheduler can have it."""
        return False

    # How it is followed.
    has_wrapper = False  # And so a script of its own, and an exit file.
    is_read_unasked = False  # For its results and use. Others are read when their user looks.

    def mark(self, ref: JobRef) -> str:
        """What the scheduler's list shows of it, beside its id."""
        return ""

    def exit_files_command(self, job: Job, indices: Iterable[int | None]) -> str:
        return NOTHING

    def output(self, job: Job, index: int | None, stream: str) -> Source:
        return Source(NO_FILE)

    def place(self, job: Job) -> Place | None:
        """Where its results are read."""
        return None

    # How it ends.
    can_go_on = False  # As a continuation, or a retry of some tasks.

    def judge(self, job: Job, verdict: Verdict | None) -> Verdict | None:
        """Has the last word on what the scheduler's answer and the exit file mean."""
        return verdict

    def measurements_command(self, job: Job) -> str:
        return NOTHING

    def scheduler_log_command(self, job: Job, max_bytes: int) -> str:
        return NOTHING

    # How it is shown.
    badge: StrOrPromise = ""
    tabs: tuple[str, ...] = ("stdout", "stderr", "results", "files", "usage", "details")

    def first_url(self, job: Job) -> str:
        """Where its form leads to."""
        return job.get_absolute_url()

    @property
    def has_output(self) -> bool:
        return "stdout" in self.tabs
