"""Interactive jobs on each scheduler, through a real portal's socket."""

import signal
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed

from tests.support import lab, needs
from tests.support.processes import Portal
from tests.support.relay import Relay
from tests.support.terminal import Page, signed_in_browser, start_job
from tests.support.waiting import listens, until

OWN_ID = "env | grep -E '^(SLURM_|OAR_|PBS_)?JOB_?ID=' | grep -Eo '[0-9]+' | head -1"
# The lab has one login node. The holder's folder is put back between two logins, as if the next led to another node.
FOUND_AT_THE_FOURTH_LOGIN = """
import os
from terminals import holder
look, tried = holder.look, set()
def look_on_another_node(connection, job):
    found = look(connection, job)
    tried.add(connection)
    if found == "gone" and len(tried) == 3:
        os.rename(f"/tmp/hpcportal-{job.token}-elsewhere", f"/tmp/hpcportal-{job.token}")
    return found
holder.look = look_on_another_node
"""


def holder_of(job_id):
    return Path(f"/tmp/hpcportal-{job_id.replace('-', '')}")


class User:
    def __init__(self, portal, login):
        self.portal, self.browser, self.api = portal, signed_in_browser(portal, login), portal.api(login)

    def starts(self, **fields):
        job_id = start_job(self.browser, **fields)
        return job_id, Page.of_job(self.browser, job_id)

    def restarts_the_portal(self, how):
        self.portal.processes[-1].signal(how)
        self.portal.processes[-1].popen.wait()
        until(lambda: not listens(self.portal.port))
        self.portal.serve()

    def sees(self, job_id, *states):
        def arrived():
            self.api.post("jobs/reload/")
            job = self.api.get(f"jobs/{job_id}/").json()
            assert job["state"] in states or not job["ended_at"], job
            return job["state"] in states and job

        return until(arrived, 150, 0.3)


@pytest.fixture
def enter(tmp_path, scheduler, pytestconfig):
    folder = dict(option.split("=", 1) for option in pytestconfig.getoption("--scheduler")).get(scheduler)
    needs.lab(*([] if folder else [scheduler]))
    with Portal(tmp_path, PORTAL_SIGNIN_CLUSTER_CAP="0", PORTAL_TERMINAL_GRACE_SECONDS="3") as portal:

        def enter(login, prelude="", **changes):
            portal.prelude = prelude
            prologue = f"PATH={folder}:$PATH" if folder else ""
            portal.import_site(lab.site(scheduler=scheduler, **{"command_prologue": prologue} | changes))
            portal.serve()
            return User(portal, login)

        yield enter
    assert "Traceback" not in portal.logs(), portal.logs()


def test_it_knows_its_own_id_is_listed_once_and_completes_whatever_its_last_command_did(enter):
    bob = enter(lab.BOB, lists_shell_jobs=True)
    job_id, page = bob.starts()
    own_id = page.asks(OWN_ID)
    assert bob.sees(job_id, "running")["scheduler_id"] == own_id
    assert [job["kind"] for job in bob.api.get("jobs/", params={"starts": own_id}).json()["results"]] == ["interactive"]
    page.types("exit 3\r")
    assert page.ends() == "The shell has ended."
    assert bob.sees(job_id, "completed")["explanation"] == "It ended when its shell did."
    assert "has ended" in Page.of_job(bob.browser, job_id).ends()


@pytest.mark.schedulers("oar")
def test_one_that_is_deleted_outside_the_portal_is_cancelled(enter):
    bob = enter(lab.BOB)
    job_id, page = bob.starts()
    own_id = page.asks(OWN_ID)
    bob.sees(job_id, "running")
    lab.run_as(lab.BOB, f"oardel {own_id}")
    assert bob.sees(job_id, "cancelled")["explanation"] == "It was cancelled outside the portal."


def test_cancelling_it_in_monitoring_ends_its_terminal(enter):
    alice = enter(lab.ALICE)
    job_id, page = alice.starts()
    page.asks("true")
    alice.api.post(f"jobs/{job_id}/cancel/")
    assert alice.sees(job_id, "cancelled")["explanation"] == "You cancelled it."
    assert page.ends()


def test_a_refusal_is_given_in_the_schedulers_words(enter, scheduler):
    queues = {"queues": [{"name": "nowhere"}], "applications": [{"name": "script", "queues": ["nowhere"]}]}
    bob = enter(lab.BOB, **queues)
    job_id, page = bob.starts()
    page.ends()
    explanation = bob.sees(job_id, "failed")["explanation"]
    assert explanation.startswith("The scheduler refused it: ") and "--" not in explanation
    assert "queue" in explanation.lower() or "partition" in explanation


@pytest.mark.schedulers("gridengine")
def test_it_times_out_at_its_wall_time(enter):
    alice = enter(lab.ALICE)
    job_id, page = alice.starts(walltime_seconds="5s")
    page.ends()
    assert alice.sees(job_id, "timeout")["explanation"].startswith("It was stopped at its time limit of 5 s")


def test_its_shell_outlives_a_killed_portal(enter):
    alice = enter(lab.ALICE)
    job_id, page = alice.starts()
    process = page.asks("echo $$")
    alice.sees(job_id, "running")
    alice.restarts_the_portal(signal.SIGKILL)
    page = Page(alice.browser, page.address, "columns=101&rows=31")
    assert page.asks("echo $$") == process
    until(lambda: page.asks("stty size") == "31 101")
    page.types("exit\r")
    alice.sees(job_id, "completed")
    assert not holder_of(job_id).exists()


@pytest.mark.schedulers("slurm")
def test_it_works_on_without_its_page_its_session_and_across_a_restart(enter):
    alice = enter(lab.ALICE)
    folder = lab.new_folder(lab.ALICE)
    job_id, page = alice.starts()
    process = page.asks("echo $$")
    # Each prints more than all the buffers on the way can hold.
    page.types(f"cd {folder}; for n in 1 2; do until [ -e go$n ]; do sleep .1; done; seq 120000; touch done$n; done\r")
    page.sees("done")
    login_shell = Page(alice.browser)
    login_process = login_shell.asks("echo $$")
    login_shell.socket.close()
    page.socket.close()
    until(lambda: not Path("/proc", login_process).exists())  # So the grace period is over.
    (folder / "go1").touch()
    until((folder / "done1").exists)

    page = Page.of_job(alice.browser, job_id)
    page.sees("120000")
    alice.browser.post("/sign-out/")
    assert "session has ended" in page.ends()
    alice.restarts_the_portal(signal.SIGTERM)
    (folder / "go2").touch()
    until((folder / "done2").exists, 150)

    page = Page.of_job(signed_in_browser(alice.portal), job_id)
    assert page.asks("echo $$") == process
    alice.api.post(f"jobs/{job_id}/cancel/")
    alice.sees(job_id, "cancelled")
    until(lambda: not holder_of(job_id).exists())
    lab.run_as(lab.ALICE, f"rm -r {folder}")


@pytest.mark.schedulers("slurm")
def test_after_a_lost_connection_it_is_sought_on_other_login_nodes_and_its_end_meanwhile_is_the_true_one(enter):
    with Relay() as relay:
        alice = enter(lab.ALICE, FOUND_AT_THE_FOURTH_LOGIN, port=relay.port)
        job_id, page = alice.starts()
        process = page.asks("echo $$")
        alice.sees(job_id, "running")
        holder_of(job_id).rename(f"{holder_of(job_id)}-elsewhere")
        relay.cut()
        with pytest.raises(ConnectionClosed):  # Which a page answers by attaching again.
            page.ends()
        page = Page.of_job(alice.browser, job_id)
        until(holder_of(job_id).exists)
        assert page.asks("echo $$") == process

        page.types(f"echo waits$((1+1)); until [ -e {holder_of(job_id)}/go ]; do sleep .1; done; exit\r")
        page.sees("waits2")
        alice.portal.processes[-1].signal(signal.SIGTERM)
        alice.portal.processes[-1].popen.wait()
        (holder_of(job_id) / "go").touch()
        until((holder_of(job_id) / "ended").exists)
        alice.portal.serve()
        assert alice.sees(job_id, "completed")["explanation"] == "It ended when its shell did."


@pytest.mark.schedulers("slurm")
def test_without_script_on_the_login_node_it_runs_but_a_restart_ends_it(enter):
    alice = enter(lab.ALICE, command_prologue="script() { false; }")
    job_id, page = alice.starts()
    page.asks("true")
    never_opened = start_job(alice.browser)
    alice.restarts_the_portal(signal.SIGKILL)
    assert "no longer be reached" in Page.of_job(alice.browser, job_id).ends()
    assert "portal was restarted" in alice.sees(job_id, "cancelled")["explanation"]
    alice.portal.shell(
        "from jobs.models import *; import django.utils.timezone as t; Job.objects.update(next_action_at=t.now())"
    )
    assert "terminal was closed" in alice.sees(never_opened, "cancelled")["explanation"]


@pytest.mark.schedulers("slurm")
def test_revoke_all_ends_it_and_closes_the_running_portals_connections(enter):
    alice = enter(lab.ALICE)
    job_id, page = alice.starts()
    process, login_shell = page.asks("echo $$"), Page(alice.browser)
    sshd = login_shell.asks("echo $PPID")
    alice.sees(job_id, "running")
    alice.portal.run("revoke-all", "--yes")
    assert login_shell.ends()
    until(lambda: not any(Path("/proc", each).exists() for each in (process, sshd)))
    alice.api = alice.portal.api(lab.ALICE)
    assert "administrator revoked" in alice.sees(job_id, "cancelled")["explanation"]


@pytest.mark.schedulers("slurm", "gridengine")
def test_ctrl_c_stops_one_that_waits(enter, scheduler):
    no_lag = "from clusters.schedulers.gridengine import GridEngine; GridEngine.accounting_lag_seconds = 1"
    alice = enter(lab.ALICE, no_lag)  # It never ran, so no record is worth waiting for.
    job_id, page = alice.starts(
        extra_directives={"slurm": "--begin=now+1hour", "gridengine": "-l arch=none"}[scheduler]
    )
    alice.sees(job_id, "queued")
    page.types("\x03")
    page.ends()
    assert alice.sees(job_id, "cancelled")["explanation"] == "It was stopped while it waited for a node."
