"""In the gateway: a way to a session's agent, over its user's own connection. The bytes are TLS, and are not read."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn

from django.core.cache import cache

import gateway
from clusters import access
from clusters.access import connections
from clusters.models import Registration
from clusters.problems import ClusterProblem
from clusters.transport.errors import TransportError
from clusters.transport.sessions import Channel
from clusters.transport.tunnels import Way, tunnel
from common.database import give_back
from gateway.streams import Pipe
from gateway.wire import SECONDS_TO_HANG_UP, Gone, Wire
from jobs import sessions
from jobs.agent.streams import SECONDS_OF_SILENCE
from jobs.models import Job, Session

SECONDS_REMEMBERED = 900  # Which way has worked. Where there is a firewall, each that fails takes seconds.


@gateway.conversation
def to_agent(wire: Wire, registration: Registration, session_id: int) -> NoReturn:
    """The caller names no address. That comes from the job's own report."""
    with _opened(registration, session_id) as channel:
        pipe = Pipe(wire)
        back = threading.Thread(target=_pass_back, args=[channel, pipe], name="tunnel", daemon=True)
        back.start()
        with suppress(OSError):
            while data := pipe.receive(2 * SECONDS_OF_SILENCE):
                channel.send(data, SECONDS_OF_SILENCE)
        pipe.close()
        with suppress(OSError):
            channel.close_input()
        back.join(SECONDS_TO_HANG_UP)  # Before the channel is closed under it.
    raise Gone


@gateway.verb
def try_out(registration: Registration, session_id: int) -> None:
    """Raises ClusterProblem unless something listens where the agent did."""
    with _opened(registration, session_id):
        pass


@contextmanager
def _opened(registration: Registration, session_id: int) -> Iterator[Channel]:
    access.check_admitted(registration)
    session = Session.objects.select_related("job__cluster").get(pk=session_id, job__registration=registration)
    ways, said, key = _ways(session.job, session.host), "", f"way.{registration.pk}"
    with access.explained(registration.cluster), ExitStack() as held:
        connection = connections.direct(registration)
        for number in sorted(range(len(ways)), key=lambda number: number != cache.get(key, 0)):
            try:
                channel = held.enter_context(tunnel(connection, session.host, session.port, ways[number]))
                break
            except TransportError as error:
                if error.code != "no_tunnel":
                    raise
                said = error.detail or said
        else:
            sessions.hurry(session)  # It may have been requeued, and be on another node.
            raise ClusterProblem(registration.cluster, "no_tunnel", said)
        cache.add(key, number, SECONDS_REMEMBERED)
        give_back()
        yield channel


def _ways(job: Job, host: str) -> list[Way]:
    """From the cheapest. The later ones are for sites that forbid forwarding, or have a firewall before their nodes."""
    return [Way(is_forwarded=True), Way(), Way(through=job.adapter.node_command(job.ref, job.first_node or host))]


def _pass_back(channel: Channel, pipe: Pipe) -> None:
    with suppress(OSError):
        while (received := channel.receive(2 * SECONDS_OF_SILENCE)) is not None:
            pipe.send(received[0], SECONDS_OF_SILENCE)
    pipe.close()
