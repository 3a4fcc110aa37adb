import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from common.problems import Problem
from jobs.agent.streams import Stream
from webapps.proxy.budget import Share
from webapps.proxy.headers import Headers


@dataclass(frozen=True)
class Exchange:
    """A browser's request or socket, as ASGI has it, and the stream to the program."""

    scope: Any
    receive: Any
    send: Any
    headers: Headers
    stream: Stream
    share: Share
    is_withdrawn: asyncio.Event

    @property
    def target(self) -> bytes:
        query: bytes = self.scope["query_string"]
        return bytes(self.scope["raw_path"]) + (query and b"?" + query)

    async def until_one_ends(self, *ways: Coroutine[Any, Any, None]) -> None:
        """Or until its user loses their access. Raises what that one has raised."""
        tasks = [asyncio.create_task(way) for way in (*ways, self.is_withdrawn.wait())]
        try:
            done, _rest = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
        for error in filter(None, [task.exception() for task in done]):
            raise error


def no_answer() -> Problem:
    return Problem("no_answer", _("The session's program does not answer as a web program should. See its log."), 502)
