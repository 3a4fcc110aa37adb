"""Bytes to and from a TCP port that only the cluster's own machines can reach."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from clusters.transport.connection import MAX_NOISE
from clusters.transport.errors import TransportError
from clusters.transport.sessions import SECONDS_TO_START, Channel, DirectConnection
from clusters.transport.shell import assignments, printable, quote

SECONDS_TO_CONNECT = 5  # A firewall may answer nothing at all.
# bash connects by itself, so neither end needs a program such as netcat. A background command would get no input.
RELAY = """
exec 3<>"/dev/tcp/$host/$port" || exit
printf %s "$marker"
cat <&0 >&3 &
sender=$!
cat <&3 &
wait -n 2>/dev/null || wait $sender
kill $sender $! 2>/dev/null
"""


class Way(NamedTuple):
    """`through` is a command on the login node that runs its arguments on the host itself."""

    is_forwarded: bool = False
    through: str = ""


@contextmanager
def tunnel(connection: DirectConnection, host: str, port: int, way: Way) -> Iterator[Channel]:
    """The other end must not speak first. Raises TransportError, with `no_tunnel` if another way may do."""
    if way.is_forwarded:
        with connection.forwarded(host, port, SECONDS_TO_CONNECT) as channel:
            yield channel
        return
    marker = secrets.token_hex(12)
    relay = assignments(host="127.0.0.1" if way.through else host, port=port, marker=marker) + RELAY
    lines = [f"eval {quote(relay)}; exit"]
    if way.through:
        lines.insert(0, f"eval {quote(connection.prologue)} </dev/null; exec {way.through} bash -s")
    with connection.bash_for_a_tunnel(login=bool(way.through)) as channel:
        _await_marker(channel, lines, marker.encode(), SECONDS_TO_START if way.through else 2 * SECONDS_TO_CONNECT)
        yield channel


def _await_marker(channel: Channel, lines: list[str], marker: bytes, seconds: float) -> None:
    deadline, stdout, stderr = time.monotonic() + seconds, b"", b""
    with suppress(TimeoutError, BrokenPipeError):
        channel.send("".join(f"{line}\n" for line in lines).encode(), seconds)
        while len(stdout + stderr) < MAX_NOISE and (received := channel.receive(deadline - time.monotonic())):
            stdout, stderr = stdout + received[0], stderr + received[1]
            if marker in stdout:
                return
    raise TransportError("no_tunnel", printable(stderr[-300:]).strip())
