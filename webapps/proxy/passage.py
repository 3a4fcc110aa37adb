"""An admitted request, on its way from Django's thread to the event loop, and from there to the program."""

import asyncio
import time
from contextlib import closing, suppress
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import translation

from common.problems import Problem
from jobs.agent.streams import IN_USE, Link
from jobs.models import Session
from webapps import refusals
from webapps.proxy import headers, http, keeper, links, websockets
from webapps.proxy.exchange import Exchange
from webapps.visits import Grant

SECONDS_BETWEEN_SIGNS = 1


class Passage(HttpResponse):
    """In place of a response. The web server calls `carry`, and sends what that returns, if anything."""

    def __init__(self, request: HttpRequest, session: Session, grant: Grant) -> None:
        super().__init__()
        self.session, self.grant, self._language = session, grant, translation.get_language()
        self._scheme, self._address = request.scheme or "http", request.META.get("REMOTE_ADDR", "")
        is_a_poll = request.method in ("GET", "HEAD") and request.headers.get("Sec-Fetch-Mode") != "navigate"
        self._is_by_its_user, self._told_at = not (session.preset.polls and is_a_poll), 0.0

    async def carry(self, scope: Any, receive: Any, send: Any) -> HttpResponse | None:
        with translation.override(self._language), keeper.watching(self.grant) as is_withdrawn:
            try:
                await self._carry(scope, receive, send, is_withdrawn)
            except Problem as problem:
                return refusals.page(problem, self.session)
        return None

    async def _carry(self, scope: Any, receive: Any, send: Any, is_withdrawn: asyncio.Event) -> None:
        link, preset = await links.to(self.session), self.session.preset

        def note_message(size: int) -> None:
            if size not in preset.heartbeats:
                self._note_use(link)

        if self._is_by_its_user:
            self._note_use(link)
        given = headers.for_program(scope["headers"], self._scheme, self._address)
        with closing(link.open()) as stream, suppress(OSError):
            exchange = Exchange(scope, receive, send, given, stream, is_withdrawn)
            if scope["type"] == "http":
                await http.carry(exchange)
            else:
                await websockets.carry(exchange, note_message, is_bare=preset.is_desktop)

    def _note_use(self, link: Link) -> None:
        if time.monotonic() - self._told_at > SECONDS_BETWEEN_SIGNS:
            self._told_at = time.monotonic()
            link.send(0, IN_USE)
            keeper.used.add(self.grant)
