import shutil
import signal
import socket
import ssl
import subprocess
from contextlib import suppress

import httpx
import pytest

from tests.support import lab, needs
from tests.support.certificate import write_certificate
from tests.support.processes import Portal
from tests.support.waiting import listens, until


def test_plain_http_is_refused_off_loopback(portal):
    refused = portal.run("serve", "--host", "0.0.0.0", check=False)
    assert refused.returncode == 1
    assert "PORTAL_TLS_CERTIFICATE" in refused.stderr


def test_the_sites_certificate_is_served(portal, tmp_path):
    certificate, key = write_certificate(tmp_path)
    portal.environment |= {"PORTAL_TLS_CERTIFICATE": str(certificate), "PORTAL_TLS_KEY": str(key)}
    portal.start("serve", "--port", portal.port).wait_until(lambda: listens(portal.port))
    page = httpx.get(portal.printed_link(), verify=ssl.create_default_context(cafile=certificate), timeout=60)
    assert (page.url.scheme, page.status_code) == ("https", 200)
    assert "Secure" in page.headers["Set-Cookie"]


@pytest.mark.parametrize(
    ("name", "value"),
    [("PORTAL_BROKER_URL", "localhost"), ("PORTAL_TIME_ZONE", "Mars"), ("PORTAL_TRUSTED_PROXIES", "proxy")],
)
def test_a_bad_setting_stops_the_portal_with_its_name(portal, name, value):
    portal.environment[name] = value
    assert portal.run("serve", check=False).stderr.startswith(f"Error: {name} is not usable: ")


def test_a_full_disk_on_the_portal_is_said_and_it_recovers(tmp_path):
    needs.lab("slurm")
    (disk := tmp_path / "data").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "small", disk], check=True)
    try:
        with Portal(tmp_path) as portal:
            portal.import_site(lab.site(stage_root=lab.new_stage_root()))
            portal.serve()
            api, body = (
                portal.api(lab.ALICE),
                {"cluster": "gpu", "application": "script", "name": "x", "script": "true"},
            )
            with suppress(OSError):
                (disk / "filler").write_bytes(bytes(2**23))
            for size in (10, 2**17):
                answer = api.post("jobs/", data=body, files={"files": ("input", bytes(size))})
                assert (answer.status_code, answer.json()["code"]) == (507, "portal_disk_full")
            assert "Free some space" in portal.run("doctor", check=False).stdout

            (disk / "filler").unlink()
            job = api.post("jobs/", json=body).json()
            until(lambda: api.get(f"jobs/{job['id']}/").json()["state"] == "completed")
            assert api.get("jobs/").json()["count"] == 1
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_submission_that_prefers_to_wait_is_answered_with_the_schedulers_id_or_when_time_is_up(portal):
    needs.lab("slurm")
    slow = 'sbatch() { while [[ $PWD == */slow && -d $PWD ]]; do sleep 0.2; done; command sbatch "$@"; }'
    portal.import_site(lab.site(stage_root=(root := lab.new_stage_root()), command_prologue=slow))
    portal.serve()
    api, body = portal.api(lab.BOB), {"cluster": "gpu", "application": "script", "script": "true"}
    sent = api.post("jobs/", json=body | {"name": "quick"}, headers={"Prefer": "wait=30"}).json()
    stored = api.get(f"jobs/{sent['id']}/").json()
    assert sent["scheduler_id"] and sent.keys() == stored.keys()
    assert all(sent[key] == stored[key] for key in ("scheduler_id", "directory", "submitted_at", "request"))
    late = api.post("jobs/", json=body | {"name": "slow"}, headers={"Prefer": "wait=1"}).json()
    assert late["scheduler_id"] is None and late["state"] in ("staging", "submitting")
    portal.processes[0].kill()
    shutil.rmtree(root.format(user=lab.BOB))


def test_a_client_that_never_finishes_its_request_is_dropped_and_a_stop_is_clean(portal):
    portal.prelude = "import portal.server; portal.server.SECONDS_FOR_A_REQUEST = 2"
    server = portal.serve()
    whole = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
    clients = [socket.create_connection(("127.0.0.1", portal.port), timeout=120) for _ in range(3)]
    for client, sent in zip(clients, (b"", whole[:20], whole + whole[:20]), strict=True):
        client.sendall(sent)
    for client in clients:
        with client, suppress(ConnectionResetError):
            while client.recv(4096):  # It would time out if the portal did not close it.
                pass
    server.signal(signal.SIGINT)
    assert server.popen.wait() == 0
