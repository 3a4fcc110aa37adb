"""For a request that waits until its job has a scheduler's id."""

import threading
import time

from accounts.database import give_back
from jobs.models import Job
from jobs.states import UNSENT

_sent = threading.Condition()


def tell_waiters() -> None:
    """Those in this process. Others find out when they next look."""
    with _sent:
        _sent.notify_all()


def wait_until_sent(job: Job, seconds: float) -> None:
    began = time.monotonic()
    while job.state in UNSENT and (waited := time.monotonic() - began) < seconds:
        give_back()
        with _sent:
            _sent.wait(max(0.08, waited / 10))
        vars(job).update(job.row().values().get())  # Unlike refresh_from_db, it keeps the related rows.
