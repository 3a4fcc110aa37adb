"""Celery's in-memory broker, for embedded mode, but woken by a message instead of looking for one now and then."""

import threading
from queue import Empty
from typing import Any

from kombu.transport import memory

SECONDS_BETWEEN_LOOKS = 0.25  # A message that came while all threads were busy has to be looked for.

_news, _stopped, _delivering = threading.Event(), threading.Event(), threading.Lock()


def stop_delivering() -> None:
    """A portal that is stopping begins no more work. A message only wakes, so none is missed."""
    with _delivering:
        _stopped.set()


class Channel(memory.Channel):
    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:
        super()._put(queue, message, **kwargs)
        _news.set()


class Transport(memory.Transport):
    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None, **kwargs: Any) -> None:
        _news.clear()
        try:
            assert self.cycle
            with _delivering:
                if _stopped.is_set():
                    raise Empty
                self.cycle.get(self._deliver, timeout=timeout)
        except Empty:
            if not _news.wait(SECONDS_BETWEEN_LOOKS):
                raise TimeoutError from None
