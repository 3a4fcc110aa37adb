import socket
from unittest.mock import patch

import pytest

from clusters.transport.mended_paramiko import Transport
from tests.support.sshd import LOGIN, PASSWORD


def test_a_tunnel_can_be_closed_although_its_jump_host_has_just_died(sshd):
    with Transport(socket.create_connection(("127.0.0.1", sshd.port))) as jump:
        jump.connect(username=LOGIN, password=PASSWORD)
        channel = jump.open_session()
        # Writing fails before the thread that reads has noticed.
        with patch.object(jump.packetizer, "write_all", side_effect=EOFError):
            with pytest.raises(EOFError):
                channel.send(b"data")
            channel.close()
        assert channel.closed
