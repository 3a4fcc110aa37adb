"""A page's socket. static/portal/pushed.js is the other side.

A message is one word, on which the page asks again as usual: `jobs` or `output` have changed, or the output is
`unwatched`, so that the page has to keep asking.
"""

import random
import threading
import time
from contextlib import closing
from typing import NamedTuple

import gateway
from common.database import give_back
from gateway.viewer import Viewer
from gateway.wire import Wire
from jobs import news
from jobs.pushing import rounds
from jobs.pushing.lookout import Lookout, Sight

SECONDS_OPEN = 15 * 60  # Then the page opens another, which needs its session still.
SECONDS_BETWEEN_MESSAGES, SECONDS_BETWEEN_HEARTBEATS = 0.5, 30
MAX_PAGES_OF_A_USER = 20


@gateway.crosses_by_fields
class Page(NamedTuple):
    login: str  # Which picks the gateway.
    user_id: int
    since: float
    topic: str = news.ALL_JOBS
    sight: Sight | None = None


class _Outbox:
    """Any thread may add words. One that is added again before it is sent is sent once."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer, self._lock, self._words = viewer, threading.Lock(), dict[str, None]()

    def add(self, word: str) -> None:
        with self._lock:
            self._words.pop(word, None)
            self._words[word] = None
        self._viewer.wake()

    def take(self) -> list[str]:
        with self._lock:
            words, self._words = list(self._words), {}
        return words


@gateway.conversation
def keep_told(wire: Wire, page: Page) -> None:
    if news.pages_by_user().get(page.user_id, 0) >= MAX_PAGES_OF_A_USER:
        return
    give_back()
    rounds.start()
    ends_at = time.monotonic() + SECONDS_OPEN * random.uniform(0.8, 1)
    with closing(Viewer(wire)) as viewer:
        outbox = _Outbox(viewer)

        def hear(topic: str) -> None:
            if news.ALL_JOBS in (topic, page.topic) or topic == page.topic:
                outbox.add("jobs")

        with news.listening(page.user_id, hear, page.since), closing(Lookout(page.sight, outbox.add)) as lookout:
            viewer.send("listening")
            lookout.start()
            while time.monotonic() < ends_at:
                if viewer.receive(SECONDS_BETWEEN_HEARTBEATS):
                    return  # A page has nothing to say.
                words = outbox.take()
                for word in words:
                    viewer.send(word)
                if "jobs" in words:
                    lookout.start()  # Its job may have reached the scheduler by now.
                    time.sleep(SECONDS_BETWEEN_MESSAGES)
