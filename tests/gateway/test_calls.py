import socket
import ssl
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.utils import translation
from django.utils.translation import gettext_lazy

import gateway
from accounts import audit
from clusters.transport.login import Credential
from clusters.transport.paths import RemotePath
from common import outages
from common.problems import Problem
from gateway import calls, codec, reaching, routing, sockets
from gateway.server import Server
from gateway.wire import Gone, Kind, Wire
from tests.support.gateways import through_a_gateway
from tests.support.waiting import free_port, until

ADA = Credential("ada")
released, waiting = threading.Event(), []


@gateway.verb
def echo(who, value):
    if isinstance(value, Exception):
        raise value
    return value, threading.current_thread().name, translation.get_language(), audit.origin()


@gateway.verb
def stall(who):
    waiting.append(who)
    return released.wait(120)


@gateway.verb
def crash(who):
    raise KeyError("a secret")


@pytest.fixture(params=["on this machine", "between machines"])
def address(request, settings):
    with through_a_gateway():
        if request.param == "on this machine":
            yield sockets.ON_THIS_MACHINE
        else:
            settings.GATEWAYS = [f"127.0.0.1:{free_port()}"]
            server = Server(settings.GATEWAYS[0])
            server.start()
            yield settings.GATEWAYS[0]
            server.stop()


@pytest.fixture(autouse=True)
def _own_outages(monkeypatch):
    for module, name in ((outages, "_gateways"), (reaching, "_frozen"), (reaching, "_missed")):
        monkeypatch.setattr(module, name, {})


def test_a_verb_runs_in_the_gateway_in_its_callers_language_and_name(address):
    value = [b"\xff" * 3 * 2**20, RemotePath("/caf\udce9"), ("a", 1, None), {"b": 1.5}, Credential("eve", "pw")]
    with translation.override("fr"), audit.coming_from(origin := audit.Origin("ada", "192.0.2.1")):
        assert echo(ADA, value) == (value, "caller", "fr", origin)


def test_a_problem_comes_back_whole_and_a_crash_only_as_no_answer(address, caplog):
    with pytest.raises(Problem, match="Sign in") as caught:
        echo(ADA, Problem("some", gettext_lazy("Sign in"), 409))
    assert (caught.value.code, caught.value.status) == ("some", 409)
    with pytest.raises(gateway.Down):
        crash(ADA)
    assert "a secret" in caplog.text and echo(ADA, 1)[0] == 1


def test_a_caller_that_waits_holds_up_no_other(address):
    released.clear()
    waiting.clear()
    with ThreadPoolExecutor(40) as threads:
        stalled = [threads.submit(stall, ADA) for _ in range(40)]
        until(lambda: len(waiting) == 40)
        assert echo(ADA, "through")[0] == "through" and not any(each.done() for each in stalled)
        released.set()
    assert all(each.result() for each in stalled)


def test_a_message_can_build_only_the_classes_that_may_cross():
    with pytest.raises(TypeError, match="cannot cross"):
        codec.dumps(threading.Event())
    with pytest.raises(KeyError):
        codec.loads(codec.dumps(codec.msgpack.ExtType(0, codec.dumps(["subprocess.Popen", ["true"]]))))


@pytest.mark.parametrize("address", ["between machines"], indirect=True)
@pytest.mark.parametrize("stranger", ["without TLS", "without a certificate", "of another site"])
def test_only_the_sites_own_processes_can_call(address, settings, stranger):
    message, sock = calls.Call.of(echo.name, (ADA, 1), {}).message, sockets.dial(address)
    assert reaching.answers(address)
    if stranger != "without TLS":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if stranger == "of another site":
            settings.SECRET_KEY = "another"
            context = sockets.tls.__wrapped__(is_server=False)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        sock = context.wrap_socket(sock)
    with closing(Wire(sock)) as wire, pytest.raises(Gone):  # noqa: PT012
        wire.send(Kind.CALL, message)
        wire.receive()


def test_no_credential_goes_to_a_listener_of_another_site(settings):
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as threads:
        settings.EMBEDDED, settings.GATEWAYS = False, [f"127.0.0.1:{listener.getsockname()[1]}"]
        sockets.tls(is_server=False)
        settings.SECRET_KEY = "another"
        context = sockets.tls.__wrapped__(is_server=True)
        context.verify_mode = ssl.CERT_NONE
        accepting = threads.submit(lambda: context.wrap_socket(listener.accept()[0], server_side=True))
        with pytest.raises(gateway.Down):
            echo(Credential("ada", "her password"), 1)
        assert isinstance(accepting.exception(), OSError)


def test_the_socket_of_one_machine_is_in_a_private_folder_and_has_one_gateway():
    with through_a_gateway():
        assert sockets.folder().stat().st_mode & 0o777 == 0o700
        with pytest.raises(BlockingIOError):
            Server(sockets.ON_THIS_MACHINE)
        assert reaching.answers(sockets.ON_THIS_MACHINE)


def test_callers_wait_for_a_gateway_that_is_starting_and_then_give_up_at_once(settings, monkeypatch, caplog):
    settings.EMBEDDED, settings.GATEWAYS = False, [address := f"127.0.0.1:{free_port()}"]
    now, servers = [0], []

    class Clock:
        def monotonic(self):
            return now[0]

        def sleep(self, seconds):
            now[0] += 1
            if now[0] == 105:
                servers.append(Server(address))
                servers[0].start()

    monkeypatch.setattr(reaching, "time", Clock())
    for _ in range(3):
        with pytest.raises(gateway.Down):
            echo(ADA, 1)
    assert now[0] == reaching.SECONDS_FOR_A_RESTART + 1 and caplog.text.count("Start `hpcportal gateway`") == 1
    now[0] = 100
    assert echo(ADA, 1)[0] == 1
    servers[0].stop()


def test_a_frozen_gateway_is_given_up_and_shown_but_a_slow_verb_is_not(settings, monkeypatch, admin_client):
    monkeypatch.setattr(reaching, "SECONDS_BETWEEN_PINGS", 0.01)
    with through_a_gateway(), monkeypatch.context() as patch:
        released.clear()
        answers = reaching.answers
        patch.setattr(reaching, "answers", lambda address: answers(address) and not released.set())
        assert stall(ADA)
    monkeypatch.setattr(reaching, "SECONDS_FOR_A_PING", 0.01)
    with socket.create_server(("127.0.0.1", 0)) as frozen:
        monkeypatch.setattr(sockets, "secured", lambda sock, is_server: sock)
        settings.EMBEDDED, settings.GATEWAYS = False, [address := f"127.0.0.1:{frozen.getsockname()[1]}"]
        with pytest.raises(gateway.Down):
            echo(ADA, 1)
        with reaching._frozen[address], pytest.raises(gateway.Down):  # While one caller is asking, no other waits.
            echo(ADA, 1)
        assert f"A gateway does not answer ({address})" in admin_client.get("/admin/health/").text


def test_users_are_shared_out_evenly_and_a_new_gateway_takes_only_its_own_share(settings):
    settings.EMBEDDED, settings.GATEWAYS, logins = False, ["a:1", "b:1"], [f"user{n}" for n in range(900)]
    before = [routing.address_of(login) for login in logins]
    settings.GATEWAYS = ["a:1", "b:1", "c:1"]
    after = [routing.address_of(login) for login in logins]
    assert all(250 < count < 350 for count in Counter(after).values())
    assert all(new in (old, "c:1") for old, new in zip(before, after, strict=True))
    assert [routing.address_of(f"{login.title()}@campus") for login in logins] == after
