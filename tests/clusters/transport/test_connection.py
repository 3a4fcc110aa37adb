import hashlib
import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from clusters.transport.errors import TransportError, Unreachable
from clusters.transport.handshake import Endpoint
from clusters.transport.shell import Reply, assignments, command, quote
from clusters.transport.ssh import SSHConnection
from tests.support import lab, needs
from tests.support.waiting import until

MIB = 2**20
WORDS = st.binary().map(lambda data: data.replace(b"\0", b"")) | st.text("'\"\\$`!*?~#{},; \n\t-=a1é").map(str.encode)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(word=WORDS)
@example(word=bytes(range(1, 256)))
@example(word=b"")
@example(word=b"\x01\x7f\\\x011")
def test_any_bytes_reach_a_command_unchanged(connection, word):
    scripts = [command("printf", "[%s]", word), assignments(value=word) + 'printf "[%s]" "$value"']
    assert connection.run_all(scripts) == [Reply(0, b"[%s]" % word)] * 2


def test_nul_is_refused_rather_than_cutting_a_word_short():
    with pytest.raises(ValueError, match="NUL"):
        quote("a\0b")


def test_each_script_gets_its_own_status_output_and_errors(connection):
    replies = connection.run_all(["printf out; printf err >&2; exit 3", "cat", r"printf '\377\0'"])
    assert replies == [Reply(3, b"out", b"err"), Reply(0), Reply(0, b"\xff\0")]


def test_script_leaves_nothing_behind_for_the_next(connection):
    before = connection.run("echo $PWD $left")
    connection.run("cd /; left=over; set -e; exec >/dev/null")
    assert not connection.run("echo 'never closed").ok
    assert connection.run("echo $PWD $left") == before


def test_much_output_on_both_streams_arrives_whole(connection):
    reply = connection.run(f"head -c {5 * MIB} /dev/zero >&2; head -c {5 * MIB} /dev/zero")
    assert (len(reply.stdout), len(reply.stderr)) == (5 * MIB, 5 * MIB)


@pytest.mark.parametrize("script", ["sleep 60", "while echo busy; do sleep 0.05; done"])
def test_slow_command_ends_at_its_deadline_and_the_next_one_works(connection, script):
    with pytest.raises(Unreachable, match="timed_out"):
        connection.run(script, timeout=0.3)
    assert connection.run("echo next").text == "next\n"


def test_endless_output_is_cut_off_and_the_next_command_works(connection):
    with pytest.raises(TransportError, match="too_much_output"):
        connection.run("yes", max_output=1000)
    assert connection.run("echo next").text == "next\n"


def test_shell_that_dies_is_a_lost_connection_not_an_empty_answer(connection):
    with pytest.raises(Unreachable, match="connection_lost"):
        connection.run("kill -KILL $$")
    assert connection.run("echo next").text == "next\n"


def test_threads_that_share_a_connection_get_their_own_answers(connection):
    def ask(number):
        return (connection.run(f"echo {number}") if number % 2 else connection.send("cat", [b"%d\n" % number])).text

    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(ask, range(48))) == [f"{number}\n" for number in range(48)]


def test_streams_carry_bytes_both_ways_without_the_banner(connection):
    data = random.Random(1).randbytes(3 * MIB)
    assert connection.send("sha256sum", [data]).text.split()[0] == hashlib.sha256(data).hexdigest()
    assert b"".join(connection.stream("seq 100000")) == b"".join(b"%d\n" % n for n in range(1, 100_001))


def test_upload_that_fails_early_stops_and_gives_the_reason(connection):
    reply = connection.send("echo 'No room' >&2; exit 7", itertools.repeat(b"echo not a command\n" * 9999), timeout=10)
    assert reply == Reply(7, b"", b"No room\n")


def test_abandoned_downloads_give_their_sessions_back_and_spare_the_connection(connection):
    for _ in range(30):
        chunks = connection.stream("yes", timeout=10)
        assert next(chunks).startswith(b"y")
        chunks.close()


@pytest.mark.full
def test_a_transfer_after_the_first_does_not_wait_for_its_shell_to_start(monkeypatch):
    needs.lab()
    endpoint = Endpoint(lab.HOST, lab.PORT, (lab.host_key(),))
    with closing(SSHConnection(endpoint, lab.authenticator(lab.ALICE))) as ssh:
        ssh.send("cat", [b"first"])
        monkeypatch.setattr(ssh, "start_bash", lambda login: pytest.fail("It started a shell of its own."))
        assert [ssh.send("cat", [data]).stdout for data in (b"second", b"third")] == [b"second", b"third"]


@pytest.mark.full
def test_connection_survives_rekeys_while_channels_close():
    needs.lab()
    ssh = SSHConnection(Endpoint(lab.HOST, lab.PORT, (lab.host_key(),)), lab.authenticator(lab.ALICE))
    ssh._transport.packetizer.REKEY_BYTES, exchanges = MIB, set()

    def transfer(number):
        size = MIB + number * 1000
        assert sum(map(len, ssh.stream(f"head -c {size} /dev/zero", timeout=15))) == size
        assert int(ssh.send("wc -c", [bytes(size)], timeout=15).text) == size
        exchanges.add(ssh._transport.H)

    try:
        with ThreadPoolExecutor(3) as threads:
            list(threads.map(transfer, range(30)))
    finally:
        ssh.close()
    assert len(exchanges) > 5


@pytest.mark.parametrize("number_is_taken_again", [False, True])
@pytest.mark.full
def test_a_message_that_its_channels_close_has_overtaken_harms_no_other_channel(number_is_taken_again):
    needs.lab()
    endpoint = Endpoint(lab.HOST, lab.PORT, (lab.host_key(),))
    with closing(SSHConnection(endpoint, lab.authenticator(lab.ALICE))) as ssh:
        other = None if number_is_taken_again else ssh._transport.open_session()
        ended = ssh._transport.open_session()
        ended.exec_command("cat")
        late = ended._send_eof()  # As a thread that has made the message, and has yet to send it.
        ended.close()
        until(lambda: not ssh._transport._channels.get(ended.chanid))
        while number_is_taken_again and (other := ssh._transport.open_session()).remote_chanid != ended.remote_chanid:
            other.close()
        other.exec_command("cat")
        ended.transport._send_user_message(late)
        other.sendall(b"still here\n")
        assert other.makefile().readline() == "still here\n"
