"""The link between the portal and an agent, which its user can replace with anything."""

import asyncio
import socket

import pytest

from jobs.agent.listening import ports_of
from jobs.agent.streams import CHUNK, CREDIT, DATA, FRAME, WINDOW, Link


@pytest.mark.parametrize(
    "frames",
    [
        [FRAME.pack(1, DATA, 2**31)],
        [FRAME.pack(1, DATA, CHUNK) + bytes(CHUNK)] * (WINDOW // CHUNK + 1),
        [FRAME.pack(1, CREDIT, 4) + b"\xff" * 4],
    ],
    ids=["a huge frame", "more than the window", "credit that was never spent"],
)
def test_an_agent_that_breaks_the_rules_loses_its_link_and_takes_no_memory(frames):
    async def story():
        ends = [await asyncio.open_connection(sock=sock) for sock in socket.socketpair()]
        link = Link(*ends[0])
        stream = link.open()
        ends[1][1].writelines(frames)
        await asyncio.wait_for(link.run(), 15)
        ends[1][1].close()
        with pytest.raises(ConnectionResetError):  # noqa: PT012
            assert len(await stream.read()) <= WINDOW + CHUNK
            await stream.read()

    asyncio.run(story())


def test_a_port_is_a_users_only_if_they_alone_listen_on_it():
    rows = [
        ("0100007F:2253", "0A", 1000),
        ("00000000:1F90", "0A", 1000),
        ("00000000000000000000000000000000:1F91", "0A", 1000),
        ("0100007F:0BB8", "01", 1000),  # A connection.
        ("00000000:0016", "0A", 0),
        ("0100007F:1388", "0A", 1000),
        ("0200007F:1388", "0A", 1001),
    ]
    table = "".join(f"  1: {place} 00000000:0000 {state} 0:0 00:0 0  {user}   0 77 1\n" for place, state, user in rows)
    assert ports_of(1000, table) == {8080: "127.0.0.1", 8081: "::1", 8787: "127.0.0.1"}
