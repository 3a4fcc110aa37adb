"""This process's links to sessions' agents. One carries all of a session's requests, and closes when none come."""

import asyncio
import ssl
import time
from contextlib import suppress

from django.utils.translation import gettext as _

from common.problems import Problem
from gateway import streams
from jobs.agent.streams import Link
from jobs.models import Session
from webapps import tunnels

SECONDS_TO_OPEN = 90
SECONDS_UNUSED = 60  # It may hold one of sshd's few sessions.

Key = tuple[int, str]
_links: dict[Key, asyncio.Future[Link]] = {}
_used_at: dict[Key, float] = {}
_tasks: set[asyncio.Task[None]] = set()


async def to(session: Session) -> Link:
    """Raises Problem."""
    key = session.pk, session.certificate
    _used_at[key] = time.monotonic()
    if key not in _links:
        _links[key] = asyncio.get_running_loop().create_future()
        _tasks.add(task := asyncio.create_task(_keep(key, session)))
        task.add_done_callback(_tasks.discard)
    return await asyncio.shield(_links[key])


async def _keep(key: Key, session: Session) -> None:
    try:
        link = await _open(session)
    except Exception as error:
        _links[key].set_exception(error)
        _links[key].exception()  # Those who asked may have left, which is not worth a log's line.
    else:
        _links[key].set_result(link)
        watching = asyncio.create_task(_close_when_unused(key, link))
        await link.run()
        watching.cancel()
    finally:
        del _links[key], _used_at[key]


async def _open(session: Session) -> Link:
    with suppress(OSError, EOFError, ValueError):
        async with asyncio.timeout(SECONDS_TO_OPEN):
            reader, writer = await streams.open_pipe(tunnels.to_agent(session.job.registration, session.pk))
            try:
                await writer.start_tls(_trusting(session.certificate))
                writer.write(session.secret)
                await reader.readexactly(1)
            except BaseException:
                writer.transport.abort()
                raise
            return Link(reader, writer)
    raise Problem("no_agent", _("The session does not answer on its node. It may have just ended."), 502)


def _trusting(certificate: str) -> ssl.SSLContext:
    """That one alone, so whoever else has the agent's port gets nothing."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_flags |= 0x200000  # X509_V_FLAG_NO_CHECK_TIME, since the node's clock may differ.
    context.load_verify_locations(cadata=certificate)
    return context


async def _close_when_unused(key: Key, link: Link) -> None:
    while time.monotonic() - _used_at[key] < SECONDS_UNUSED:
        await asyncio.sleep(SECONDS_UNUSED / 4)
        if link.streams:
            _used_at[key] = time.monotonic()
    link.close()
