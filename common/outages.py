"""Each process logs an outage of the broker, the database or a gateway once, and once more when it ends.

Celery, psycopg and Django each log every failed try. `LogOnce` filters those records, and learns of the outage by them.
"""

import logging
import threading
import time
from typing import Any

from celery.beat import SchedulingError
from celery.signals import after_task_publish, task_received
from django.db import OperationalError
from django.db.backends.signals import connection_created
from kombu.exceptions import OperationalError as BrokerError

SECONDS_TO_SETTLE = 15  # Tries that began in an outage may still fail after it.
LOST_CONNECTION = ("08", "57P")  # PostgreSQL's classes of error for that.
REDIS_ERRORS = ("redis.exceptions.ConnectionError", "redis.exceptions.TimeoutError")

logger = logging.getLogger(__name__)


class Outage:
    def __init__(self, service: str) -> None:
        self._service, self._lock = service, threading.Lock()
        self._began_at: float | None = None
        self._ended_at = -float("inf")

    @property
    def is_on(self) -> bool:
        return self._began_at is not None

    def note_failure(self, reason: object) -> None:
        with self._lock:
            if self.is_on or time.monotonic() - self._ended_at < SECONDS_TO_SETTLE:
                return
            self._began_at = time.monotonic()
        logger.error("The %s does not answer: %s", self._service, " ".join(str(reason).split()))

    def note_success(self, **signal: Any) -> None:
        with self._lock:
            if self._began_at is None:
                return
            self._ended_at = time.monotonic()
            seconds, self._began_at = self._ended_at - self._began_at, None
        logger.warning("The %s answers again, after %d s.", self._service, seconds)


broker, database = Outage("broker"), Outage("database")
_gateways: dict[str, Outage] = {}
after_task_publish.connect(broker.note_success)
task_received.connect(broker.note_success)
connection_created.connect(database.note_success)


def of_gateway(address: str) -> Outage:
    return _gateways.get(address) or _gateways.setdefault(address, Outage(f"gateway on {address}"))


class LogOnce(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        values = record.args if isinstance(record.args, tuple) else ()
        if record.name == "psycopg.pool":
            if str(record.msg).startswith("error connecting"):
                database.note_failure(values[-1])
            return not str(record.msg).startswith(("error connecting", "reconnection attempt", "discarding"))
        for error in (*(record.exc_info or ()), *values):
            if outage := _shown_by(error):
                outage.note_failure(error)
                return False
        is_known = any(outage.is_on for outage in (database, *_gateways.values()))
        return not (is_known and getattr(record, "status_code", None) == 503)


def _shown_by(error: object) -> Outage | None:
    if isinstance(error, OperationalError):
        state = getattr(error.__cause__, "sqlstate", "")  # None if no server has spoken. SQLite has none at all.
        return database if state is None or state.startswith(LOST_CONNECTION) else None
    if isinstance(error, SchedulingError):
        return _shown_by(error.__context__)
    # By name: embedded mode never imports redis, and another thread may be half-way through importing it.
    is_of_redis = any(f"{cls.__module__}.{cls.__name__}" in REDIS_ERRORS for cls in type(error).__mro__)
    return broker if is_of_redis or isinstance(error, BrokerError) else None
