"""What one user's programs may keep in this process. A user can run any program, so none is trusted to be modest."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.translation import gettext as _

from common.problems import TooMany

MAX_STREAMS = 300
MAX_HELD_FOR_A_USER, MAX_HELD = 2**27, 2**30  # Bytes of messages that are not yet whole, or not yet taken.

_streams: Counter[int] = Counter()
_held: Counter[int] = Counter()


class Share:
    """One request's or socket's."""

    def __init__(self, user_id: int) -> None:
        self._user_id, self._size = user_id, 0

    def hold(self, size: int) -> bool:
        """Returns whether that is still within the budget."""
        self._size += size
        _held[self._user_id] += size
        return _held[self._user_id] <= MAX_HELD_FOR_A_USER and (self._size <= 2**22 or _held.total() <= MAX_HELD)

    def release(self) -> None:
        _held[self._user_id] -= self._size
        self._size = 0


@contextmanager
def share(user_id: int) -> Iterator[Share]:
    """Raises TooMany."""
    if _streams[user_id] >= MAX_STREAMS:
        raise TooMany(_("Your sessions may have %d connections at once. Close some of their tabs.") % MAX_STREAMS, 1)
    _streams[user_id] += 1
    own = Share(user_id)
    try:
        yield own
    finally:
        own.release()
        _streams[user_id] -= 1
        if not _streams[user_id]:
            del _streams[user_id], _held[user_id]
