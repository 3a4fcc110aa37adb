"""An admitted request, on its way from Django's thread to the event loop, and from there to the program."""

import asyncio
import re
import time
from contextlib import closing, suppress
from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import translation

from common.problems import Problem
from jobs.agent.streams import IN_USE, Link
from jobs.models import Session
from webapps import refusals
from webapps.proxy import budget, headers, http, keeper, links, websockets
from webapps.proxy.exchange import Exchange
from webapps.visits import Grant

SECONDS_BETWEEN_SIGNS = 1
SIGN_OF_USE, SCRIPT = "/.hpcportal/in-use", "/.hpcportal/in_use.js"
SCRIPT_TAG = f'<script src="{SCRIPT}"></script>'.encode()


class Passage(HttpResponse):
    """In place of a response. The web server calls `carry`, and sends what that returns, if anything."""

    def __init__(self, request: HttpRequest, session: Session, grant: Grant) -> None:
        super().__init__()
        self.session, self.grant, self._language = session, grant, translation.get_language()
        self._scheme, self._address = request.scheme or "http", request.META.get("REMOTE_ADDR", "")
        pages, is_opened = session.preset.chatty_pages, request.headers.get("Sec-Fetch-Dest") == "document"
        self._is_a_sign, self._told_at = request.path == SIGN_OF_USE, 0.0
        self._gets_the_script = bool(
            pages and is_opened and request.method == "GET" and re.fullmatch(pages, request.path)
        )
        is_a_scripts = headers.portal_token_in(request.headers.get("Authorization", ""))
        self._is_by_its_user = bool(self._is_a_sign or is_opened or is_a_scripts or not pages)

    async def carry(self, scope: Any, receive: Any, send: Any) -> HttpResponse | None:
        with translation.override(self._language), keeper.watching(self.grant) as is_withdrawn:
            try:
                link = await links.to(self.session)
                self._note_use(link)
                if self._is_a_sign:
                    return HttpResponse(status=204)
                await self._carry(link, scope, receive, send, is_withdrawn)
            except Problem as problem:
                return refusals.page(problem, self.session)
        return None

    async def _carry(self, link: Link, scope: Any, receive: Any, send: Any, is_withdrawn: asyncio.Event) -> None:
        given = headers.for_program(scope["headers"], self._scheme, self._address)
        with budget.share(self.session.job.user_id) as share, closing(link.open()) as stream, suppress(OSError):
            exchange = Exchange(scope, receive, send, given, stream, share, is_withdrawn)
            if scope["type"] == "http":
                await http.carry(exchange, SCRIPT_TAG if self._gets_the_script else b"")
            else:
                await websockets.carry(exchange, partial(self._note_use, link), is_bare=self.session.preset.is_desktop)

    def _note_use(self, link: Link) -> None:
        if self._is_by_its_user and time.monotonic() - self._told_at > SECONDS_BETWEEN_SIGNS:
            self._told_at = time.monotonic()
            link.send(0, IN_USE)
            keeper.used.add(self.grant)
