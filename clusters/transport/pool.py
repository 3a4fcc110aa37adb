"""The open connections of one process: a login costs twenty times as much as a command."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from weakref import WeakValueDictionary

from clusters.transport.sessions import DirectConnection

SECONDS_BETWEEN_EVICTIONS = 15
# A connection that was only just handed out is idle until its command starts.
MIN_IDLE_TO_EVICT = 1.0


@dataclass(eq=False)
class _Retired:
    key: Hashable


class Pool:
    def __init__(
        self, max_size: int, max_idle_seconds: float, before_evicting: Callable[[], None] = lambda: None
    ) -> None:
        self._before_evicting = before_evicting
        self._max_size = max_size
        self._max_idle_seconds = max_idle_seconds
        self._connections: dict[Hashable, DirectConnection] = {}
        self._keep_seconds: dict[Hashable, float] = {}
        self._opening: WeakValueDictionary[Hashable, threading.Semaphore] = WeakValueDictionary()
        self._lock = threading.Lock()
        self._evicter: threading.Thread | None = None

    def find(self, key: Hashable) -> DirectConnection | None:
        connection = self._connections.get(key)
        return connection if connection and connection.is_open else None

    def get(self, key: Hashable, connect: Callable[[], DirectConnection]) -> DirectConnection:
        """The open connection, or a new one. Threads that ask together share one login."""
        with self._lock:
            opening = self._opening.setdefault(key, threading.Semaphore())
        with opening:
            return self.find(key) or self.put(key, connect())

    def keys(self) -> list[Hashable]:
        with self._lock:
            return [key.key if isinstance(key, _Retired) else key for key in self._connections]

    def put(self, key: Hashable, connection: DirectConnection, keep_seconds: float = 0) -> DirectConnection:
        """`keep_seconds` spares a connection that cannot be opened again, until it has been idle for so long."""
        with self._lock:
            for earlier in [each for each, held in self._connections.items() if held is connection]:
                self._remove(earlier)
            self._retire(key)
            self._connections[key] = connection
            self._keep_seconds[key] = keep_seconds
            if not (self._evicter and self._evicter.is_alive()):
                self._evicter = threading.Thread(target=self._evict_for_ever, name="ssh-pool", daemon=True)
                self._evicter.start()
        self.evict()
        return connection

    def retire(self, key: Hashable) -> None:
        """Stop handing the connection out. It may be busy, so it is left to `evict` to close it."""
        with self._lock:
            self._retire(key)

    def close(self, matches: Callable[[Hashable], bool] = lambda key: True) -> None:
        with self._lock:
            keys = [key for key in self._connections if matches(key.key if isinstance(key, _Retired) else key)]
            closing = [self._remove(key) for key in keys]
        for connection in closing:
            connection.is_withdrawn = True
            connection.close()

    def evict(self) -> None:
        """Close what is dead or long idle, then the idlest until the pool is within its size."""
        with self._lock:
            closing = []
            for key, connection in sorted(self._connections.items(), key=lambda item: -item[1].idle_seconds):
                unwanted = len(self._connections) > self._max_size or isinstance(key, _Retired)
                spare = connection.idle_seconds > (MIN_IDLE_TO_EVICT if unwanted else self._max_idle_seconds)
                if not connection.is_open or (spare and not self._is_kept(key)):
                    closing.append(self._remove(key))
        for connection in closing:
            connection.close()

    def _is_kept(self, key: Hashable) -> bool:
        return self._connections[key].idle_seconds < self._keep_seconds.get(key, 0)

    def _retire(self, key: Hashable) -> None:
        if key in self._connections:
            self._connections[_Retired(key)] = self._remove(key)

    def _remove(self, key: Hashable) -> DirectConnection:
        self._keep_seconds.pop(key, None)
        return self._connections.pop(key)

    def _evict_for_ever(self) -> None:
        while True:
            time.sleep(SECONDS_BETWEEN_EVICTIONS)
            if self._connections:
                self._before_evicting()
            self.evict()
