"""A transfer holds a web thread for as long as its client takes. These limits keep threads free for pages."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from clusters.transport.errors import TransportError

MAX_FOR_A_USER = 16  # More than can run at once on their connection: the rest wait.

_lock = threading.Lock()
_held: Counter[int] = Counter()


@contextmanager
def slot(user_id: int) -> Iterator[None]:
    with _lock:
        if _held[user_id] >= MAX_FOR_A_USER:
            raise TransportError("busy")
        if _held.total() >= settings.MAX_TRANSFERS:
            raise TransportError("too_many_transfers")
        _held[user_id] += 1
    try:
        yield
    finally:
        with _lock:
            _held[user_id] -= 1
            if not _held[user_id]:
                del _held[user_id]
