"""For a request that waits until its job has a scheduler's id."""

import time
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from copy import copy
from uuid import UUID
from weakref import WeakValueDictionary

from django.conf import settings

from common.database import give_back
from jobs.models import Job
from jobs.states import UNSENT

_waiters: WeakValueDictionary[UUID, Future[Job]] = WeakValueDictionary()


def tell_waiters(job: Job) -> None:
    """Those in this process. Others find out when they next look."""
    if sent := _waiters.get(job.pk):
        with suppress(InvalidStateError):
            sent.set_result(copy(job))


def once_sent(job: Job, seconds: float) -> Job:
    """Or as it stands when the time is up."""
    began, sent = time.monotonic(), _waiters.setdefault(job.pk, Future())
    first_pause = 0.2 if settings.EMBEDDED else 0.02
    while job.state in UNSENT and (waited := time.monotonic() - began) < seconds:
        give_back()
        with suppress(TimeoutError):
            return sent.result(max(first_pause, waited / 10))
        vars(job).update(job.row().values().get())  # Unlike refresh_from_db, it keeps the related rows.
    return job
