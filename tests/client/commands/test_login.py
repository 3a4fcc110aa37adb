import json

import httpx
import pytest

from tests.support import lab, sshd
from tests.support.certificate import write_certificate
from tests.support.processes import Portal
from tests.support.waiting import free_port, listens


def saved(shell):
    return shell.home / ".config/hpcportal/login.json"


def test_login_saves_a_private_token_which_logout_revokes(stranger, site):
    login = ["login", site.url, "--user", lab.BOB, "--password-stdin", "--no-install-key"]
    assert "did not accept this login" in stranger(*login, stdin="wrong\n", status=1).stderr
    assert not saved(stranger).exists()
    stranger(*login, stdin=lab.password(lab.BOB) + "\n")
    assert saved(stranger).stat().st_mode & 0o777 == 0o600
    assert lab.password(lab.BOB) not in saved(stranger).read_text()
    assert stranger("jobs", "--json").stdout == "[]\n"

    headers = {"Authorization": f"Bearer {json.loads(saved(stranger).read_text())['token']}"}
    stranger("logout")
    assert httpx.get(f"{site.url}/api/v1/jobs/", headers=headers).status_code == 401
    assert httpx.delete(f"{site.url}/api/v1/tokens/").status_code == 401
    assert "hpcportal login" in stranger("jobs", status=1).stderr


def test_a_pasted_token_is_saved_only_if_it_works_and_is_never_sent_elsewhere(alice, site, wire):
    token = alice.environment.pop("PORTAL_TOKEN")
    assert "hpcportal login" in alice("login", site.url, "--with-token", stdin="hpcp_no\n", status=1).stderr
    alice("login", site.url, "--with-token", stdin=token)
    assert f"not signed in to {wire.url}" in alice("jobs", status=1).stderr
    assert not wire.sent
    alice.environment["PORTAL_URL"] = site.url + "/api/v1/"
    alice("jobs")


def test_login_asks_for_cluster_and_code_and_trusts_a_sites_own_authority_only_when_told(stranger, tmp_path):
    certificate, key = write_certificate(tmp_path)
    settings = {"PORTAL_TLS_CERTIFICATE": str(certificate), "PORTAL_TLS_KEY": str(key)}
    with sshd.StandIn(tmp_path / "carol") as server, Portal(tmp_path, **settings) as portal:
        server.methods, server.dialogue = "publickey,keyboard-interactive", [sshd.ASK_PASSWORD, sshd.ASK_CODE]
        cluster = {"host": "127.0.0.1", "port": server.port, "host_keys": [server.host_key], "scheduler": "direct"}
        portal.import_site({"clusters": [cluster | {"name": name, "stage_root": "~/jobs"} for name in ("one", "two")]})
        portal.start("serve", "--port", portal.port).wait_until(lambda: listens(portal.port))
        url = f"127.0.0.1:{portal.port}"

        assert "--ca-file" in stranger("login", url, status=1).stderr
        answers = "\n".join(["two", sshd.LOGIN, sshd.PASSWORD, sshd.CODE, ""])
        asked = stranger("login", url, "--ca-file", certificate, stdin=answers).stderr
        assert "Cluster (one, two)" in asked and "(127.0.0.1) Verification code: " in asked
        assert stranger("jobs").stderr == "No jobs.\n"


@pytest.mark.parametrize("command", ["login", "jobs"])
def test_a_portal_that_is_not_running_is_reported_at_once(stranger, command):
    stranger.environment |= {"PORTAL_URL": f"http://127.0.0.1:{free_port()}", "PORTAL_TOKEN": "x"}
    assert stranger(command, status=1).stderr.endswith("does not answer: Connection refused.\n")
