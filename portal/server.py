"""The processes that serve: the web server and the gateway. In embedded mode the first does everything."""

import asyncio
import gc
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import NoReturn

import uvicorn
from celery.beat import Service
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import Error as DatabaseError
from django.db import connection as database
from django.urls import get_resolver
from uvicorn.protocols.http.h11_impl import H11Protocol

from accounts import throttle
from gateway import routing
from gateway.server import Server
from portal import broker
from portal.bridge import SECONDS_TO_RECEIVE, Bridge
from portal.celery import BEAT_SECONDS, app
from portal.operations import doctor, lockdown  # noqa: F401  # For the verbs that no view calls.
from terminals import supervisor

SECONDS_TO_FINISH = 5
SECONDS_FOR_A_REQUEST = 75  # Longer than an open page waits between requests.


class Http(H11Protocol):
    """h11 limits the size of a request's head. This limits its time, which uvicorn does not."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_a_request()

    def on_response_complete(self) -> None:
        self._expect_a_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._deadline:
            self._deadline.cancel()
        super().connection_lost(exc)

    def _expect_a_request(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(SECONDS_FOR_A_REQUEST, self._close_if_still_at, self.cycle)

    def _close_if_still_at(self, cycle: object) -> None:
        if self.cycle is cycle and self in self.connections:  # One that has become a WebSocket has left those.
            self.transport.close()


class WebServer(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        broker.stop_delivering()
        await asyncio.to_thread(supervisor.stop)  # First, so that terminals can tell their pages why they end.
        await super().shutdown(sockets)
        _exit()


def serve_pages(listener: socket.socket, when_ready: Callable[[], None]) -> None:
    """Raises OSError if the TLS certificate cannot be used."""
    config = uvicorn.Config(
        Bridge(get_wsgi_application(), settings.WEB_THREADS + settings.MAX_TRANSFERS),
        interface="asgi3",
        loop="asyncio",
        http=Http,
        ws="websockets-sansio",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=SECONDS_FOR_A_REQUEST,
        limit_concurrency=10_000,
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
        ws_max_size=10 * 2**20,
        ws_ping_interval=10,
        ws_ping_timeout=30,  # As from a laptop that was shut.
        ws_per_message_deflate=False,
        ssl_certfile=settings.TLS_CERTIFICATE or None,
        ssl_keyfile=settings.TLS_KEY or None,
    )
    config.load()
    _load_views()
    # Each connection inherits these. Without the second, one whose client reads nothing could never be closed.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * SECONDS_TO_RECEIVE)
    listener.listen(config.backlog)
    if settings.EMBEDDED:
        _own_connections()
        _start_celery()
    when_ready()
    WebServer(config).run([listener])


def serve_gateway(address: str, when_ready: Callable[[], None]) -> NoReturn:
    """Raises OSError."""
    _load_views()
    server, stops = Server(address), []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda caught, frame: stops.append(caught))  # A handler must take no lock.
    routing.own.add(address)
    _own_connections()
    server.start()
    when_ready()
    while not stops:
        time.sleep(0.2)
    server.stop()
    supervisor.stop()
    _exit()


def _load_views() -> None:
    """And with them every verb. The first page would otherwise wait for it."""
    get_resolver().url_patterns  # noqa: B018
    gc.freeze()  # A full collection would walk all that has been loaded, and stall a request for it.


def _own_connections() -> None:
    with suppress(DatabaseError), closing(database):  # A disk that is full must not keep the portal from starting.
        throttle.forget_logins_under_way()
    supervisor.start()
    lockdown.obey()


def _start_celery() -> None:
    worker = app.WorkController(without_heartbeat=True, without_mingle=True, without_gossip=True)
    beat = Service(app, max_interval=BEAT_SECONDS, scheduler_cls=app.conf.beat_scheduler)
    for service in (worker, beat):
        threading.Thread(target=service.start, daemon=True).start()


def _exit() -> NoReturn:
    """Python would wait for threads that wait for a cluster. Any step may be cut off, and is taken up again."""
    os._exit(0)
