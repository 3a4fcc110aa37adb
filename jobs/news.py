"""Tell a user's open pages that something of their jobs has changed. The pages wait in the gateways."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction

import gateway
from jobs import chains
from jobs.models import Job

ALL_JOBS = ""  # As a topic. The others are chains, by the id of their first job.

Listener = Callable[[str], None]

_lock = threading.Lock()
_unsent: set[tuple[int, str]] = set()
_sender = ThreadPoolExecutor(1, "news")  # So that a gateway that stalls holds up no job.

_listeners: defaultdict[int, list[Listener]] = defaultdict(list)
_told_at: dict[int, float] = {}
_started_at = time.time()


def topic_of(job: Job) -> str:
    return str(chains.first_id(job))


def tell(job: Job) -> None:
    tell_user(job.user_id, topic_of(job))


def tell_user(user_id: int, topic: str = ALL_JOBS) -> None:
    """Once the transaction commits."""
    transaction.on_commit(partial(_send, user_id, topic))


def _send(user_id: int, topic: str) -> None:
    if settings.EMBEDDED:
        return deliver([(user_id, topic)])
    with _lock:
        if not _unsent:
            _sender.submit(_send_all)
        _unsent.add((user_id, topic))
    return None


def _send_all() -> None:
    with _lock:
        batch = [list(each) for each in _unsent]
        _unsent.clear()
    _deliver_there.in_each(batch)


def deliver(news: Iterable[Sequence[Any]]) -> None:
    """Pairs of a user's id and a topic, to the pages in this process."""
    with _lock:
        for user_id, topic in news:
            _told_at[user_id] = time.time()
            for listener in _listeners.get(user_id, ()):
                listener(topic)


_deliver_there = gateway.verb(deliver)


@contextmanager
def listening(user_id: int, listener: Listener, since: float) -> Iterator[None]:
    """In a gateway. The listener is called at once if it may have missed anything after `since`, and must not wait."""
    with _lock:
        _listeners[user_id].append(listener)
        if _told_at.get(user_id, _started_at) >= since:
            listener(ALL_JOBS)
    try:
        yield
    finally:
        with _lock:
            _listeners[user_id].remove(listener)
            if not _listeners[user_id]:
                del _listeners[user_id]


def pages_by_user() -> dict[int, int]:
    """How many are listening in this gateway."""
    with _lock:
        return {user_id: len(own) for user_id, own in _listeners.items()}
