"""The web server. In embedded mode its one process holds the Celery worker and beat too."""

import gc
import signal
import threading
from collections.abc import Callable
from typing import Any

from celery.beat import Service
from celery.worker import state
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connections
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication

from portal import broker
from portal.celery import BEAT_SECONDS, app
from portal.operations import lockdown
from terminals import supervisor


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, host: str, port: int, when_ready: Callable[[], None]) -> None:
        self._options = {
            "bind": f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
            "workers": 1,  # The SSH pool and the in-memory broker belong to one process.
            "worker_class": "gthread",
            # Each is started when first needed.
            "threads": settings.WEB_THREADS + settings.MAX_TRANSFERS + settings.MAX_TERMINALS,
            "graceful_timeout": 5,
            "keepalive": 75,  # Longer than an open page waits between requests.
            "worker_connections": 10_000,
            "limit_request_line": 8190,
            "loglevel": "warning",
            "forwarded_allow_ips": "",
            "control_socket_disable": True,
            "certfile": settings.TLS_CERTIFICATE or None,
            "keyfile": settings.TLS_KEY or None,
            "when_ready": lambda arbiter: when_ready(),
        }
        self._options |= {"post_worker_init": _begin, "worker_exit": _stop_celery}
        connections.close_all()  # Or the forked worker would share them.
        getattr(connections["default"], "close_pool", lambda: None)()
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        application = get_wsgi_application()
        get_resolver().url_patterns  # noqa: B018  # Imports every view, which the first page would otherwise wait for.
        gc.freeze()  # A full collection would walk all that has been loaded, and stall a request for it.
        return application


def _begin(web_worker: Any) -> None:
    def stop(number: int, frame: object) -> None:
        supervisor.close_all("stopping")  # Their sockets are requests, which gunicorn would wait for and then kill.
        web_worker.handle_exit(number, frame)

    signal.signal(signal.SIGTERM, stop)
    supervisor.start()
    lockdown.obey()
    if settings.EMBEDDED:
        _start_celery()


def _start_celery() -> None:
    worker = app.WorkController(without_heartbeat=True, without_mingle=True, without_gossip=True)
    beat = Service(app, max_interval=BEAT_SECONDS, scheduler_cls=app.conf.beat_scheduler)
    for service in (worker, beat):
        threading.Thread(target=service.start, daemon=True).start()


def _stop_celery(arbiter: object, web_worker: object) -> None:
    broker.stop_delivering()
    state.should_stop = 0  # type: ignore[assignment]
