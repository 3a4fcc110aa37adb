"""A cluster that is down, stalled, full or no longer lets the portal in."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from clusters import access
from clusters.auth import authorized_keys
from jobs import actions, tasks
from jobs.models import Job
from tests.support import lab
from tests.support.researcher import Researcher, upload, work
from tests.support.waiting import until

pytestmark = pytest.mark.schedulers("slurm")


def test_a_job_waits_for_a_cluster_that_is_down_and_goes_on_unaided(alice, relay):
    relay.is_shut = True
    relay.cut()
    job = alice.submits("cat input", files=[upload("input", "kept")])
    work()
    assert alice.sees(job)["state"] == "staging"
    assert "GPU is not answering" in alice.opens(job)
    assert alice.get("/api/v1/clusters/gpu/files/").status_code == 503
    relay.is_shut = False
    assert alice.reads(alice.waits_for(job)) == "kept"


def test_an_unwritable_stage_area_is_named(on_lab):
    job = on_lab(lab.ALICE, stage_root=f"/stage/{lab.BOB}/jobs").runs("true")
    assert (job["state"], job["explanation"]) == (
        "failed",
        f"Its files could not be staged: Permission denied: /stage/{lab.BOB}/jobs.",
    )


def test_a_full_stage_area_is_named_and_left_clean(on_lab):
    alice = on_lab(lab.ALICE, stage_root=str(disk := lab.new_folder(lab.ALICE, "/tmp")))
    with lab.small_disk(disk):
        job = alice.runs("true", files=[upload("big", b"x" * 2**21)])
        assert lab.run_as(lab.ALICE, f"ls -A {disk}") == ""
    assert job["explanation"] == f"Its files could not be staged: No space left on the disk at {disk}."


def test_a_stalled_cluster_holds_only_its_share_of_the_workers_and_delays_no_other(alice, relay, on_lab, settings):
    stalled = [alice.submits("true") for _ in range(8)]
    bob = on_lab(lab.BOB, name="other")
    relay.flowing.clear()
    with ThreadPoolExecutor(8) as workers:
        busy = [workers.submit(tasks.advance_jobs, alice.cluster.pk) for _ in stalled]
        until(lambda: sum(not each.done() for each in busy) <= settings.CLUSTER_CONCURRENCY, pause=0.01)
        job = bob.submits("true")
        workers.submit(tasks.advance_jobs, bob.cluster.pk).result()
        assert bob.sees(job)["scheduler_id"]
        assert not all(each.done() for each in busy)
        assert "Staging" in alice.opens("/jobs/")
        relay.flowing.set()
    assert {alice.waits_for(job)["state"] for job in stalled} == {"completed"}


def test_reload_gets_one_clusters_news_while_another_is_stalled(alice, relay, lab_cluster):
    other = lab_cluster(name="other")
    alice.post(
        "/clusters/register/",
        {"cluster": other.name, "method": "password", "username": lab.BOB, "password": lab.password(lab.BOB)},
    )
    jobs = [alice.waits_for(alice.submits("true", hold=True, cluster=name), "held") for name in ("gpu", "other")]
    lab.run_as(lab.BOB, f"scancel {jobs[1]['scheduler_id']}")
    relay.flowing.clear()
    with ThreadPoolExecutor() as thread:
        reloading = thread.submit(actions.reload, alice.user)
        until(lambda: alice.sees(jobs[1])["state"] == "cancelled")
        relay.flowing.set()
    assert reloading.result() == []


@pytest.mark.parametrize("credential", ["key", "password"])
def test_a_credential_that_stops_working_under_several_jobs_costs_one_failed_login(on_lab, relay, credential):
    alice = on_lab(lab.ALICE, port=relay.port)
    Researcher.in_lab(lab.ALICE, alice.cluster, install_key=credential == "key")
    jobs = [alice.submits("true", hold=True) for _ in range(3)]
    alice.waits_for(jobs[-1], "held")
    if credential == "key":
        with access.connect(alice.registration) as connection:
            authorized_keys.remove(connection, alice.registration.public_key)
    else:  # The lab's password has to stay, so it is the portal's copy that is made stale.
        alice.registration.hold_password("last year's", timedelta(hours=1))
    access.pool.close()
    relay.connections = 0

    with ThreadPoolExecutor(4) as threads:
        problems = list(threads.map(lambda _: actions.reload(alice.user)[0].code, range(8)))
    work()
    assert (problems, relay.connections) == (["sign_in_needed"] * 8, 1)
    assert all("can no longer log in to GPU" in alice.opens(page) for page in (jobs[0], "/jobs/"))

    lab.run_as(lab.ALICE, "scancel " + " ".join(Job.objects.values_list("scheduler_id", flat=True)))
    alice.post("/sign-in/", {"cluster": "gpu", "username": lab.ALICE, "password": lab.password(lab.ALICE)})
    tasks.poll_cluster(alice.cluster.pk)
    assert set(Job.objects.values_list("state", flat=True)) == {"cancelled"}


def test_a_full_home_leaves_authorized_keys_as_it_was(on_lab):
    disk, line = lab.new_folder(lab.ALICE, "/tmp"), "ssh-ed25519 AAAAmine laptop"
    cluster = on_lab(lab.ALICE, command_prologue=f"HOME={disk}").cluster
    with lab.small_disk(disk):
        lab.run_as(lab.ALICE, f"cd {disk}; mkdir .ssh; echo {line} >.ssh/authorized_keys; cat /dev/zero >full || true")
        alice = Researcher.in_lab(lab.ALICE, cluster, install_key=True)
        answer = alice.put(f"/api/v1/clusters/gpu/files/content/?path={disk}/more", b"x" * 9000)
        assert lab.run_as(lab.ALICE, f"cd {disk}; ls -A . .ssh; cat .ssh/*").split() == [
            *(".:", ".ssh", "full", ".ssh:", "authorized_keys"),
            *line.split(),
        ]
    assert (answer.status_code, answer.json()["code"]) == (507, "no_space")
    assert "The portal has no key here" in alice.opens("/clusters/")
