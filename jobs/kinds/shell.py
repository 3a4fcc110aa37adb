from __future__ import annotations

from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

from clusters.schedulers.reports import TASK
from clusters.transport.paths import RemotePath
from filebrowser.browse.reading import Source
from jobs.kinds.base import JOINED, NO_FILE, Kind
from jobs.remote.results import Place

if TYPE_CHECKING:
    from jobs.models import Job


class FromShell(Kind):
    """Submitted without the portal, which has found it in the queue and only follows it."""

    code, badge = "shell", _("from a shell")

    def output(self, job: Job, index: int | None, stream: str) -> Source:
        if not (path := job.stdout if stream == "stdout" else job.stderr):
            return Source(NO_FILE)
        if stream == "stderr" and path == job.stdout:
            return Source(NO_FILE.parent / JOINED)
        return Source(RemotePath(str(path).replace(TASK, str(index))))

    def place(self, job: Job) -> Place | None:
        return job.stdout and Place(job.stdout, job.stderr or NO_FILE)
