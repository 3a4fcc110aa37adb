"""Ends the requests and sockets of whoever has signed out, or has lost their access in another way."""

import asyncio
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db import Error as DatabaseError
from django.db import close_old_connections

from webapps import visits
from webapps.visits import Grant

SECONDS_BETWEEN_ROUNDS = 1

logger = logging.getLogger(__name__)
used: set[Grant] = set()  # By their users, since the last round.
_watched: dict[asyncio.Event, Grant] = {}
_thread = ThreadPoolExecutor(1, "keeper")  # The loop's own may all be waiting for a gateway.
_rounds: asyncio.Task[None] | None = None


@contextmanager
def watching(grant: Grant) -> Iterator[asyncio.Event]:
    """The event is set when the grant has been withdrawn."""
    global _rounds
    _watched[is_withdrawn := asyncio.Event()] = grant
    if _rounds is None or _rounds.done():
        _rounds = asyncio.create_task(_keep())
    try:
        yield is_withdrawn
    finally:
        del _watched[is_withdrawn]


async def _keep() -> None:
    while _watched or used:
        await asyncio.sleep(SECONDS_BETWEEN_ROUNDS)
        in_use = set(used)
        used.clear()
        withdrawn = await asyncio.wrap_future(_thread.submit(_round, set(_watched.values()), in_use))
        for event, grant in _watched.items():
            if grant in withdrawn:
                event.set()


def _round(grants: set[Grant], in_use: set[Grant]) -> set[Grant]:
    withdrawn = set()
    try:
        withdrawn = visits.withdrawn(grants)
        visits.renew(in_use)
    except DatabaseError as error:
        logger.warning("Sessions could not be checked: %s", error)
    finally:
        close_old_connections()
    return withdrawn
