"""What passes between a client and a program on the centre's node. In production mode, with TLS to the gateway."""

import hashlib
import random

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support import centre, lab, sessions
from tests.support.processes import Portal, postgres, redis
from tests.support.sessions import Visitor
from tests.support.terminal import signed_in_browser
from tests.support.waiting import free_port, until


@pytest.fixture
def site(tmp_path):
    document = sessions.site()
    with redis(tmp_path) as broker, postgres() as database:
        settings = {"PORTAL_BROKER_URL": broker.url, "PORTAL_GATEWAYS": f"127.0.0.1:{free_port()}"}
        settings["PORTAL_DATABASE_URL"] = database.url
        with Portal(tmp_path, PORTAL_SIGNIN_CLUSTER_CAP="0", **settings) as portal:
            portal.import_site(document)
            portal.start("worker"), portal.start("beat")
            portal.its_gateway, portal.web = portal.gateway(), portal.serve()
            api = portal.api(lab.ALICE)
            yield portal, api, sessions.once_ready(api, sessions.launch(api, "mirror"))
    centre.end_jobs()
    print(portal.logs())
    assert "Traceback" not in portal.logs()


def test_a_session_from_its_first_request_to_its_end(site):
    """One story, since four processes and a job are slow to start."""
    portal, api, job = site
    visitor = Visitor.by_link(sessions.link(api, job))
    requests_pass_whole(visitor)
    sockets_pass_whole(visitor)
    a_slow_reader_holds_up_only_itself(visitor)
    nothing_of_the_portals_passes(visitor, api)
    folder = visitor.get("/").json()["folder"]
    no_other_user_of_the_cluster_gets_in(job["nodes"], folder)
    it_outlives_the_portal(portal, visitor)
    signing_out_closes_its_sockets(portal, job)

    with visitor.connects() as socket:
        api.post(f"jobs/{job['id']}/cancel/")
        with pytest.raises(ConnectionClosed):
            socket.recv(60)
    assert visitor.get("/").status_code == 410
    until(lambda: not centre.run(job["nodes"], "sh", "-c", f"ls -d {folder} || true"))


def requests_pass_whole(visitor):
    seen = visitor.get("/healthz/a%2Fb%20c?x=%C3%A9&x=2", headers={"X-Own": "1", "X-Forwarded-For": "6.6.6.6"}).json()
    assert seen["uri"] == "/healthz/a%2Fb%20c?x=%C3%A9&x=2" and seen["node"] in centre.COMPUTE_NODES
    told = {name: seen["headers"][name] for name in ("host", "x-own", "x-forwarded-for", "x-forwarded-proto")}
    assert list(told.values()) == [visitor.parts.netloc, "1", "127.0.0.1", "http"]
    for path in ("/healthz", "/metrics", "/static/portal/portal.js", "/api/v1/jobs/", "/admin/"):
        assert visitor.get(path).json()["uri"] == path
    assert visitor.get("/?status=418").status_code == 418
    assert visitor.head("/").content == b""
    body = random.Random(1).randbytes(20 * 2**20)
    for content in (body, iter([body[:5], body[5:]])):  # With a length, and in chunks.
        assert visitor.post("/", content=content).json()["body"] == hashlib.sha256(body).hexdigest()
    with pytest.raises(httpx.RemoteProtocolError):  # What is cut short must not look whole.
        visitor.get("/flood?mib=1&breaks=1")


def sockets_pass_whole(visitor):
    with visitor.connects(subprotocols=["one", "two"]) as socket:
        assert socket.subprotocol == "two"
        for message in ("é", "", b"\0\xff", random.Random(2).randbytes(9 * 2**20), "after"):
            socket.send(message)
            assert socket.recv(60) == message
        socket.send("bye")
        with pytest.raises(ConnectionClosed, match=r"4321.*as asked"):
            socket.recv(60)
    with visitor.connects() as socket:
        for _within_the_budget in range(2):
            socket.send("70 MiB")
            assert len(socket.recv(60)) == 70 * 2**20
        socket.send("130 MiB")
        with pytest.raises(ConnectionClosed, match="1009"):
            socket.recv(60)
    for path, origin, status in [
        ("/socket", f"http://{'0' * 24}.localhost:{visitor.parts.port}", 403),
        ("/", None, 502),
    ]:
        with pytest.raises(InvalidStatus, match=str(status)):
            visitor.connects(path, origin)


def a_slow_reader_holds_up_only_itself(visitor):
    before = int(visitor.post("/flood").text)
    with visitor.stream("GET", "/flood?mib=200") as flood:
        counts = []
        until(lambda: counts.append(int(visitor.post("/flood").text)) or counts[-5:] == [counts[-1]] * 5)
        assert counts[-1] - before < 40
        assert sum(map(len, flood.iter_raw())) == 200 * 2**20


def nothing_of_the_portals_passes(visitor, api):
    cookies = f"hpcportal_session=1; own=2; __Host-hpcportal_csrf=3; hpcportal_app={visitor.cookies['hpcportal_app']}"
    headers = visitor.get("/", headers={"Cookie": cookies, "Authorization": "token own"}).json()["headers"]
    assert (headers["cookie"], headers["authorization"]) == ("own=2", "token own")
    script = Visitor(visitor.origin, Authorization=api.headers["Authorization"])
    assert "hpcp_" not in script.get("/").text and "authorization" not in script.get("/").json()["headers"]
    with script.connects() as socket:
        socket.send("by token")
        assert socket.recv(60) == "by token"
    sent = ["Set-Cookie: a=1; Domain=localhost; Path=/", "Set-Cookie: hpcportal_session=x", "X-Accel-Redirect: /"]
    answer = visitor.get("/", params={"header": [*sent, 'Clear-Site-Data: "*"']})
    assert answer.headers.get_list("Set-Cookie") == ["a=1; Path=/"]
    assert not {"x-accel-redirect", "clear-site-data"} & answer.headers.keys()


def no_other_user_of_the_cluster_gets_in(node, folder):
    """bob tries the program's port and each of alice's on the lab's node, as a client would."""
    ports = centre.tcp_ports(node, lab.ALICE)
    assert ports and "8000" not in ports
    ask = """
import socket, ssl, sys
for port in map(int, sys.argv[2:]):
    for wrap in (lambda sock: sock, ssl._create_unverified_context().wrap_socket):
        try:
            sock = wrap(socket.create_connection((sys.argv[1], port), 30))
            sock.sendall(b"GET / HTTP/1.1\\r\\nHost: localhost\\r\\n\\r\\n")
            print(sock.recv(99).startswith(b"HTTP"))
        except OSError:
            print(False)
"""
    for machine, host in ((node, "127.0.0.1"), ("login", node)):
        said = centre.run(machine, "runuser", "-u", lab.BOB, "--", "python3", "-c", ask, host, "8000", *ports)
        assert said.split() == ["False"] * 2 * (1 + len(ports))
    assert centre.run(node, "stat", "-c", "%a %U", folder) == f"700 {lab.ALICE}\n"


def it_outlives_the_portal(portal, visitor):
    portal.web.kill()
    portal.serve()
    assert visitor.get("/").status_code == 200
    with visitor.connects() as socket:
        portal.its_gateway.kill()
        with pytest.raises(ConnectionClosed):
            socket.recv(60)
    portal.gateway()
    assert visitor.get("/").status_code == 200


def signing_out_closes_its_sockets(portal, job):
    browser = signed_in_browser(portal)
    visitor = Visitor.by_link(browser.get(f"/jobs/{job['id']}/open/").headers["Location"])
    with visitor.connects() as socket, visitor.stream("GET", "/flood?mib=100000") as flood:
        browser.post("/sign-out/")
        assert visitor.get("/").status_code == 403
        with pytest.raises(ConnectionClosed, match="1008"):
            socket.recv(60)
        with pytest.raises(httpx.TransportError):
            for _chunk in flood.iter_raw():
                pass
