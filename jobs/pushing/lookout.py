"""For a job's open page: a loop on the login node, which says when the logbook or the job's output changes."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from django.db import Error as DatabaseError
from django.db import connection as database

import gateway
from clusters import access
from clusters.access import connections
from clusters.problems import ClusterProblem
from clusters.transport.sessions import Channel
from clusters.transport.shell import quote
from jobs import wakeups
from jobs.models import Job
from jobs.remote import bash, logbook
from jobs.states import UNSENT

SECONDS_OF_SILENCE = 3600
MAX_LINE = 200


@gateway.crosses_by_fields
class Sight(NamedTuple):
    job_id: str
    stream: str = ""  # Empty for a tab that shows no output.
    task_index: int | None = None


class Lookout:
    def __init__(self, sight: Sight | None, say: Callable[[str], None]) -> None:
        self._sight, self._say = sight, say
        self._may_start, self._is_closed = sight is not None, False
        self._channel: Channel | None = None

    def start(self) -> None:
        """Unless it has been started. One that has failed is left to the page's next socket."""
        if self._may_start:
            self._may_start = False
            threading.Thread(target=self._run, name="lookout", daemon=True).start()

    def close(self) -> None:
        self._is_closed = True
        if self._channel:
            self._channel.interrupt()

    def _run(self) -> None:
        assert self._sight
        with suppress(ClusterProblem, DatabaseError, Job.DoesNotExist):
            job = Job.objects.select_related("registration__cluster").get(pk=self._sight.job_id)
            self._may_start = job.state in UNSENT
            if job.is_active and not self._may_start:
                self._watch(job, _script(job, self._sight))
        database.close()
        self._say("unwatched")

    def _watch(self, job: Job, script: str) -> None:
        """Raises ClusterProblem."""
        registration = job.registration
        access.check_admitted(registration)
        with (
            access.explained(registration.cluster),
            connections.direct(registration).dispensable_bash() as self._channel,
        ):
            self._channel.send(f"eval {quote(script)}; exit\n".encode(), SECONDS_OF_SILENCE)
            rest = b""
            while not self._is_closed:
                database.close()
                if (received := self._channel.receive(SECONDS_OF_SILENCE)) is None:
                    return
                *lines, rest = (rest[-MAX_LINE:] + received[0]).split(b"\n")
                if b"output" in lines:
                    self._say("output")
                wakeups.note_logbook(registration, logbook.parse(b"\n".join(lines).decode(errors="replace")).last_line)


def _script(job: Job, sight: Sight) -> str:
    source = job.behaviour.output(job, sight.task_index, sight.stream) if sight.stream else None
    return bash(
        "lookout",
        logbook=logbook.path_of(job.registration.stage_root, job.registration_id),
        logbook_bytes=2 * logbook.MAX_BYTES,
        usual_path=source.path if source else "",
        locate=source.locate if source else "",
    )
