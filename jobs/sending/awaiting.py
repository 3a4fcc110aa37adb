"""For a request that waits until its job has a scheduler's id."""

import threading
import time
from uuid import UUID
from weakref import WeakValueDictionary

from django.conf import settings

from accounts.database import give_back
from jobs.models import Job
from jobs.states import UNSENT

_waiters: WeakValueDictionary[UUID, threading.Event] = WeakValueDictionary()


def tell_waiters(job: Job) -> None:
    """Those in this process. Others find out when they next look."""
    if sent := _waiters.get(job.pk):
        sent.set()


def wait_until_sent(job: Job, seconds: float) -> None:
    began, sent = time.monotonic(), _waiters.setdefault(job.pk, threading.Event())
    first_pause = 0.2 if settings.EMBEDDED else 0.02
    while job.state in UNSENT and (waited := time.monotonic() - began) < seconds:
        give_back()
        sent.wait(max(first_pause, waited / 10))
        vars(job).update(job.row().values().get())  # Unlike refresh_from_db, it keeps the related rows.
