"""Interactive jobs on each scheduler, through a real portal's socket."""

import pytest

from tests.support import lab, needs
from tests.support.processes import Portal
from tests.support.terminal import Page, signed_in_browser, start_job
from tests.support.waiting import listens, until

OWN_ID = "env | grep -E '^(SLURM_|OAR_|PBS_)?JOB_?ID=' | grep -Eo '[0-9]+' | head -1"


class User:
    def __init__(self, portal, login):
        self.portal, self.browser, self.api = portal, signed_in_browser(portal, login), portal.api(login)

    def starts(self, **fields):
        job_id = start_job(self.browser, **fields)
        return job_id, Page.of_job(self.browser, job_id)

    def sees(self, job_id, *states):
        def arrived():
            self.api.post("jobs/reload/")
            job = self.api.get(f"jobs/{job_id}/").json()
            assert job["state"] in states or not job["ended_at"], job
            return job["state"] in states and job

        return until(arrived, 150, 1)


@pytest.fixture
def enter(tmp_path, scheduler, pytestconfig):
    folder = dict(option.split("=", 1) for option in pytestconfig.getoption("--scheduler")).get(scheduler)
    needs.lab(*([] if folder else [scheduler]))
    with Portal(tmp_path, PORTAL_SIGNIN_CLUSTER_CAP="0", PORTAL_TERMINAL_GRACE_SECONDS="3") as portal:

        def enter(login, **changes):
            prologue = f"PATH={folder}:$PATH" if folder else ""
            portal.import_site(lab.site(scheduler=scheduler, command_prologue=prologue, **changes))
            portal.serve()
            return User(portal, login)

        yield enter
    assert "Traceback" not in portal.logs(), portal.logs()


def test_it_knows_its_own_id_is_listed_once_and_completes_whatever_its_last_command_did(enter):
    bob = enter("bob", lists_shell_jobs=True)
    job_id, page = bob.starts()
    own_id = page.asks(OWN_ID)
    assert bob.sees(job_id, "running")["scheduler_id"] == own_id
    assert [job["kind"] for job in bob.api.get("jobs/", params={"starts": own_id}).json()["results"]] == ["interactive"]
    page.types("exit 3\r")
    assert page.ends() == "The shell has ended."
    assert bob.sees(job_id, "completed")["explanation"] == "It ended when its shell did."
    assert "has ended" in Page.of_job(bob.browser, job_id).ends()


def test_cancelling_it_in_monitoring_ends_its_terminal(enter):
    alice = enter("alice")
    job_id, page = alice.starts()
    page.asks("true")
    alice.api.post(f"jobs/{job_id}/cancel/")
    assert alice.sees(job_id, "cancelled")["explanation"] == "You cancelled it."
    assert page.ends()


def test_a_refusal_is_given_in_the_schedulers_words(enter, scheduler):
    queues = {"queues": [{"name": "nowhere"}], "applications": [{"name": "script", "queues": ["nowhere"]}]}
    bob = enter("bob", **queues)
    job_id, page = bob.starts()
    page.ends()
    explanation = bob.sees(job_id, "failed")["explanation"]
    assert explanation.startswith("The scheduler refused it: ") and "--" not in explanation
    assert "queue" in explanation.lower() or "partition" in explanation


@pytest.mark.schedulers("gridengine")
def test_it_times_out_at_its_wall_time(enter):
    alice = enter("alice")
    job_id, page = alice.starts(walltime_seconds="15s")
    alice.sees(job_id, "running")
    page.ends()
    assert alice.sees(job_id, "timeout")["explanation"].startswith("It was stopped at its time limit of 15 s")


@pytest.mark.schedulers("oar")
def test_one_that_a_killed_portal_has_left_is_cancelled_by_the_next(enter):
    alice = enter("alice")
    job_id, page = alice.starts()
    page.asks("true")
    never_opened = start_job(alice.browser)
    alice.portal.processes[0].kill()
    until(lambda: not listens(alice.portal.port))
    alice.portal.serve()
    alice.portal.shell(
        "from jobs.models import *; import django.utils.timezone as t; Job.objects.update(next_action_at=t.now())"
    )
    assert "terminal was closed" in alice.sees(never_opened, "cancelled")["explanation"]
    assert "portal was restarted" in alice.sees(job_id, "cancelled")["explanation"]


@pytest.mark.schedulers("gridengine")
def test_a_portal_that_is_stopped_says_so(enter):
    alice = enter("alice")
    job_id, page = alice.starts()
    page.asks("true")
    alice.portal.processes[0].popen.terminate()
    assert "being stopped" in page.ends()
    alice.portal.processes[0].popen.wait()
    alice.portal.serve()
    assert "portal was restarted" in alice.sees(job_id, "cancelled")["explanation"]


@pytest.mark.schedulers("slurm", "gridengine")
def test_ctrl_c_stops_one_that_waits(enter, scheduler):
    alice = enter("alice")
    job_id, page = alice.starts(
        extra_directives={"slurm": "--begin=now+1hour", "gridengine": "-l arch=none"}[scheduler]
    )
    alice.sees(job_id, "queued")
    page.types("\x03")
    page.ends()
    assert alice.sees(job_id, "cancelled")["explanation"] == "It was stopped while it waited for a node."
