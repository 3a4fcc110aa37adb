"""Sessions on each scheduler, and on sites that close one way or another to their nodes."""

from contextlib import contextmanager

import pytest

from tests.support import centre, lab, sessions
from tests.support.processes import Portal
from tests.support.sessions import Visitor
from tests.support.terminal import Page, signed_in_browser
from tests.support.waiting import until


@contextmanager
def running(folder, document, login=lab.BOB):
    """bob's shell is tcsh, and prints a banner."""
    with Portal(folder, PORTAL_SIGNIN_CLUSTER_CAP="0") as portal:
        portal.import_site(document)
        portal.serve()
        api = portal.api(login)
        try:
            yield portal, api
        finally:
            until(lambda: sessions.stop_all(api) or not api.get("jobs/?state=active").json()["count"], pause=0.5)
            print(portal.logs())
    assert "Traceback" not in portal.logs()


def agents_port(portal):
    return portal.shell("from jobs.models import Session; print(Session.objects.get().port)").strip()


def a_folder_is_served(api):
    job = sessions.launch(api, "folder", fields={"folder": "/etc"})
    job = sessions.once_ready(api, job)
    assert Visitor.by_link(sessions.link(api, job)).get("/passwd").text.startswith("root:")
    return job


@pytest.mark.schedulers("gridengine", "oar")
def test_a_session_runs_and_stops(scheduler, tmp_path):
    with running(tmp_path, sessions.site(scheduler)) as (_portal, api):
        job = a_folder_is_served(api)
        api.post(f"jobs/{job['id']}/cancel/")
        until(lambda: api.get(f"jobs/{job['id']}/").json()["state"] == "cancelled")
        until(lambda: not lab.run_as(lab.BOB, f"pgrep -u {lab.BOB} -f 'http[.]server' || true"))


def test_behind_a_jump_host_and_with_an_sshd_that_forwards_nothing(tmp_path):
    jump = {"jump_host": lab.HOST, "jump_port": centre.PORT, "jump_host_keys": [centre.host_key()]}
    with running(tmp_path, sessions.site(port=29, **jump)) as (portal, api):
        a_folder_is_served(api)
        assert '"cat"' in centre.run("login", "ss", "-Htnp", "dport", "=", agents_port(portal))


def test_with_a_firewall_before_the_nodes_it_goes_through_the_scheduler(tmp_path):
    with running(tmp_path, sessions.site()) as (portal, api):
        job = sessions.once_ready(api, sessions.launch(api, "mirror"))
        rule = ["ipproto", "tcp", "dport", agents_port(portal), "prohibit"]
        centre.run("login", "ip", "rule", "add", *rule)
        try:
            visitor = Visitor.by_link(sessions.link(api, job))
            assert len(visitor.get("/flood?mib=5").content) == 5 * 2**20
            assert visitor.put("/", content=bytes(range(256)) * 9999).status_code == 200
            assert "hpcportal" in centre.run("login", "squeue", "-s", "-j", job["scheduler_id"], "-o", "%j")
        finally:
            centre.run("login", "ip", "rule", "del", *rule)
        assert f"a session on {job['nodes']} of gpu is reached" in portal.run("doctor", check=False).stdout


@pytest.mark.parametrize("cluster", ["centre", "oar"])
def test_a_running_job_gives_a_terminal_on_its_node_and_a_port_of_its_own(cluster, tmp_path):
    with running(tmp_path, sessions.site(cluster)) as (portal, api):
        port = 8700 + int(lab.WORKER or 99)
        script = f"hostname >file; exec python3 -m http.server --bind 127.0.0.1 {port}"
        job = sessions.launch(api, "script", script=script, nodes=2 if cluster == "centre" else 1)
        browser = signed_in_browser(portal, lab.BOB)
        until(lambda: f"{port} <small>python3" in browser.get(f"/jobs/{job['id']}/ports/").text, pause=0.5)
        node, again = (Visitor.by_link(sessions.link(api, job, port=port)).get("/file").text.strip() for _ in range(2))
        assert node == again and node in ("node01", *centre.COMPUTE_NODES)
        refusal = api.post(f"jobs/{job['id']}/open/", json={"port": 22})
        assert (refusal.status_code, refusal.json()["code"]) == (409, "no_such_port")

        job = api.get(f"jobs/{job['id']}/").json()
        page = Page(browser, f"/jobs/{job['id']}/node/{job['id']}/socket/")
        page.sees(f"{lab.BOB}@")
        page.types("echo on-$(hostname)-$SLURM_JOB_ID\r")
        page.sees(f"on-{node}-{job['scheduler_id'] if cluster == 'centre' else ''}")
        page.socket.close()
