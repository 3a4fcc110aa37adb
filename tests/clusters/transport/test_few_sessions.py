"""On a real sshd that allows two sessions a connection."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from clusters.transport import sessions
from clusters.transport.errors import TransportError, Unreachable
from clusters.transport.handshake import Endpoint
from clusters.transport.ssh import SSHConnection
from clusters.transport.terminal import Size
from tests.support import lab, needs
from tests.support.processes import Process
from tests.support.waiting import free_port, listens, until

pytestmark = pytest.mark.full

SIZE = Size(80, 24)


@pytest.fixture
def ssh(tmp_path):
    needs.lab()  # For sshd and alice.
    key, port = tmp_path / "host_key", free_port()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    options = [
        "MaxSessions=2",
        f"ListenAddress=127.0.0.1:{port}",
        "PidFile=none",
        "UsePAM=yes",
        f"AllowUsers={lab.ALICE}",
    ]
    command = ["/usr/sbin/sshd", "-D", "-e", "-f", "/dev/null", "-h", key, *(f"-o{each}" for each in options)]
    server = Process(command, tmp_path / "log")
    try:
        server.wait_until(lambda: listens(port))
        endpoint = Endpoint("127.0.0.1", port, (" ".join(key.with_suffix(".pub").read_text().split()[:2]),))
        with closing(SSHConnection(endpoint, lab.authenticator(lab.ALICE))) as opened:
            opened.refusals = lambda: server.log.read_text().count("no more sessions")
            opened.another = lambda: SSHConnection(endpoint, lab.authenticator(lab.ALICE))
            yield opened
    finally:
        server.kill()


def echoes(pty):
    pty.write(b"here\n")
    printed = b""
    while b"here" not in printed:
        with suppress(TimeoutError):
            printed += (more := pty.read(1))
            assert more
    return True


def test_one_session_too_many_is_refused_and_the_transfer_and_the_terminal_go_on(ssh, monkeypatch):
    monkeypatch.setattr(sessions, "SECONDS_TO_FREE_A_SESSION", 0.1)
    download = ssh.stream("head -c 9000000 /dev/zero")
    size = len(next(download))
    with ssh.terminal("exec cat", SIZE, login=False) as pty:
        with pytest.raises(TransportError, match="busy"):
            ssh.run("true", timeout=0.5)
        with pytest.raises(TransportError, match="busy"):
            ssh.send("cat", [b"x"], timeout=0.5)
        with pytest.raises(TransportError, match="too_many_terminals"), ssh.terminal("exec cat", SIZE, login=False):
            pass
        assert echoes(pty)
    assert size + sum(map(len, download)) == 9_000_000


def test_transfers_and_commands_wait_for_a_free_session(ssh):
    with ThreadPoolExecutor() as threads, ssh.terminal("exec cat", SIZE, login=False) as pty:
        with ssh.terminal("exec cat", SIZE, login=False):
            waiting = [threads.submit(ssh.send, "cat", [b"sent\n"]), threads.submit(ssh.run, "echo ran")]
            until(lambda: ssh.refusals() >= 4)
        assert [each.result().text for each in waiting] == ["sent\n", "ran\n"]
        assert echoes(pty)


def test_where_terminals_have_all_sessions_a_second_login_is_made_if_it_needs_nobody(ssh):
    made = []
    ssh.log_in_again = lambda: made.append(ssh.another()) or made[-1]
    with ssh.terminal("exec cat", SIZE, login=False) as pty:
        assert (ssh.run("echo one").text, made) == ("one\n", [])
        with ssh.terminal("exec cat", SIZE, login=False):
            assert ssh.run("echo two").text == "two\n"
            assert made and echoes(pty)
    ssh.close()
    assert not any(each.is_open for each in made)


def test_idle_shells_give_their_sessions_up(ssh):
    ssh.run("true")
    with ssh.terminal("exec cat", SIZE, login=False) as first, ssh.terminal("exec cat", SIZE, login=False) as second:
        assert echoes(first) and echoes(second)


def test_a_connection_whose_sessions_all_hold_abandoned_commands_makes_way_for_a_new_one(ssh, monkeypatch):
    monkeypatch.setattr(sessions, "SECONDS_TO_FREE_A_SESSION", 0.1)
    for _ in range(2):
        with closing(ssh.stream("echo; sleep 20")) as stuck:
            next(stuck)
    with pytest.raises(Unreachable, match="no_free_session"):
        ssh.run("true")
    assert not ssh.is_open
