"""No job is lost or started twice, whatever happens between the portal and Slurm.

The sshd and Slurm are real. Faults come from a relay, and from scripts that stand before Slurm's own commands.
"""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone

from clusters import access, authorized_keys
from jobs import actions, sending, tasks
from jobs.models import Job
from tests.support import lab, needs
from tests.support.relay import Relay
from tests.support.researcher import Researcher, folder_of, upload, work
from tests.support.waiting import until

pytestmark = pytest.mark.schedulers("slurm")

COUNTED = "echo start >>starts\n"
UNTIL_TOLD = "until [ -e go ]; do sleep 0.2; done\n"
TIMED_OUT = "echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1"
ONLY_ACTIVE = '/usr/bin/squeue "$@" -t PD,R,CG'
# Slurm's own commands then fail as they do when the controller is down, while other tests go on using it.
NO_CONTROLLER = """
{ cat /etc/slurm/slurm.conf; echo SlurmctldPort=6899; echo MessageTimeout=2; } >$here/conf
export SLURM_CONF=$here/conf"""
NO_ACCOUNTING = "echo 'Slurm accounting storage is disabled' >&2; exit 1"


class Shims:
    def __init__(self):
        self.folder = lab.new_folder("alice", "/tmp")

    def put(self, command, script):
        (draft := self.folder / "draft").write_text(f"#!/bin/bash\nhere={self.folder}\n{script}\n")
        draft.chmod(0o755)
        draft.rename(self.folder / command)

    def once(self, command, script):
        self.put(command, f'rm "$0"\n{script}')

    def remove(self, command):
        (self.folder / command).unlink()


@pytest.fixture
def shims(scheduler, lab_cluster):
    shims = Shims()
    yield shims
    subprocess.run(["rm", "-r", shims.folder], check=True)


@pytest.fixture
def relay():
    with Relay() as relay:
        yield relay


@pytest.fixture
def alice(shims, relay, on_lab):
    return on_lab("alice", port=relay.port, command_prologue=f"PATH={shims.folder}:$PATH")


def starts(job):
    file = folder_of(job) / "starts"
    return len(file.read_text().split()) if file.exists() else 0


def slurm_state(job_id):
    return lab.run_as("alice", f"squeue -h -t all -j {job_id.strip()} -o %T").strip()


def test_the_reply_to_a_submission_is_lost(alice, shims, relay):
    shims.once("sbatch", '/usr/bin/sbatch "$@"; touch $here/called; sleep 1')
    threading.Thread(target=lambda: until((shims.folder / "called").exists, pause=0.01) and relay.cut()).start()
    job = alice.submits(COUNTED)
    work()
    assert "connection was lost" in alice.sees(job)["explanation"]
    job = alice.waits_for(job)
    assert (job["state"], starts(job), Job.objects.get().attempt_number) == ("completed", 1, 1)


def test_the_submission_reports_failure_but_the_job_exists(alice, shims):
    shims.once("sbatch", f'/usr/bin/sbatch "$@" >$here/id; {TIMED_OUT}')
    job = alice.waits_for(alice.submits(COUNTED, hold=True), "held")
    assert job["scheduler_id"] == (shims.folder / "id").read_text().strip()
    alice.asks("release", job)
    assert starts(alice.waits_for(job)) == 1


def test_the_first_copy_arrives_after_the_retry(alice, shims):
    shims.once("sbatch", f'printf "%q " "$@" >$here/late; {TIMED_OUT}')
    job = alice.runs(COUNTED + "echo once")
    late = (shims.folder / "late").read_text()

    runs = lab.run_as("alice", f"sbatch {late}")
    waits = lab.run_as("alice", f"sbatch --hold {late}")
    until(lambda: slurm_state(runs) == "FAILED")
    until(lambda: work() or slurm_state(waits) == "CANCELLED")
    assert (starts(job), alice.reads(job), alice.sees(job)["state"]) == (1, "once\n", "completed")


def test_one_call_makes_two_jobs_and_the_reply_names_the_loser(alice, shims):
    wait_for_start = "until [ -e starts ]; do sleep 0.2; done"
    shims.once(
        "sbatch", f'/usr/bin/sbatch "$@" >$here/winner; {wait_for_start}; /usr/bin/sbatch --hold "$@" | tee $here/loser'
    )
    job = alice.waits_for(alice.submits(COUNTED + UNTIL_TOLD), "running")
    (folder_of(job) / "go").touch()
    assert job["scheduler_id"] == (shims.folder / "winner").read_text().strip()
    assert (alice.waits_for(job)["state"], starts(job)) == ("completed", 1)
    assert slurm_state((shims.folder / "loser").read_text()) == "CANCELLED"


def test_a_scheduler_that_never_takes_the_job_is_given_up_on_with_its_words(alice, shims):
    shims.put("sbatch", TIMED_OUT)
    job = alice.runs(COUNTED)
    assert job["state"] == "failed"
    assert "Socket timed out" in job["explanation"]


@pytest.mark.parametrize("step", ["staged", "unclear", "queued"])
def test_a_cancel_at_any_step_keeps_the_script_from_starting(alice, shims, monkeypatch, step):
    job = alice.submits(COUNTED, hold=step == "queued")
    if step == "unclear":
        shims.once("sbatch", f'printf "%q " "$@" >$here/late; {TIMED_OUT}')
    with monkeypatch.context() as patch:
        if step == "staged":
            patch.setattr(sending.attempts, "submit", lambda job: sending.attempts.LATER)
        work()
    assert alice.sees(job)["state"] == ("held" if step == "queued" else "submitting")

    alice.asks("cancel", job)
    job = alice.waits_for(job)
    if step == "unclear":
        late = lab.run_as("alice", f"sbatch {(shims.folder / 'late').read_text()}")
        until(lambda: slurm_state(late) == "FAILED")
    assert (job["state"], job["explanation"], starts(job)) == ("cancelled", "You cancelled it.", 0)


@pytest.mark.parametrize("wakes", ["after staging", "after submitting"])
def test_a_frozen_worker_that_wakes_after_its_lease_changes_nothing(alice, monkeypatch, wakes):
    job = alice.submits(COUNTED, files=[upload("input", "1")])
    owner, name = (sending.staging, "stage") if wakes == "after staging" else (sending.attempts, "_send")
    step, seen = getattr(owner, name), []

    def step_then_freeze(*arguments):
        monkeypatch.undo()
        result = step(*arguments)
        Job.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
        seen.extend([alice.waits_for(job), Job.objects.get().events.count()])
        return result

    monkeypatch.setattr(owner, name, step_then_freeze)
    tasks.advance_jobs(alice.cluster.pk)
    assert [alice.sees(job), Job.objects.get().events.count()] == seen
    assert (starts(seen[0]), len(list(folder_of(seen[0]).parent.iterdir()))) == (1, 1)


@pytest.mark.parametrize(
    "squeue",
    [
        f'{NO_CONTROLLER}; /usr/bin/squeue "$@"',
        '/usr/bin/squeue "$@" | head -c 30',
    ],
    ids=["down", "cut off"],
)
def test_a_job_that_ends_and_is_forgotten_during_an_outage_keeps_its_exit_code(alice, shims, squeue):
    job = alice.waits_for(alice.submits(UNTIL_TOLD + "exit 3"), "running")
    shims.put("squeue", squeue)
    (folder_of(job) / "go").touch()
    until(lambda: slurm_state(job["scheduler_id"]) == "FAILED")
    assert alice.post("/api/v1/jobs/reload/").status_code == 503
    assert alice.sees(job)["state"] == "running"
    assert all("scheduler of GPU is not answering" in alice.opens(page) for page in (job, "/jobs/"))

    shims.put("squeue", ONLY_ACTIVE)
    shims.put("sacct", NO_ACCOUNTING)
    assert alice.waits_for(job)["explanation"] == "Failed with exit code 3."


def test_a_job_waits_for_a_controller_that_is_down_and_is_then_submitted_once(alice, shims):
    for command in ("sbatch", "squeue"):
        shims.put(command, f'{NO_CONTROLLER}; /usr/bin/{command} "$@"')
    job = alice.submits(COUNTED)
    work()
    assert alice.sees(job)["state"] == "submitting"
    assert "Unable to contact slurm controller" in alice.opens(job)
    shims.remove("sbatch")
    shims.remove("squeue")
    assert starts(alice.waits_for(job)) == 1


def test_an_empty_answer_changes_no_job(alice, shims):
    job = alice.waits_for(alice.submits(UNTIL_TOLD), "running")
    shims.put("squeue", "true")
    shims.put("sacct", NO_ACCOUNTING)
    work()
    Job.objects.update(missing_since=timezone.now() - timedelta(minutes=3))
    work()
    assert alice.sees(job)["state"] == "running"
    shims.remove("squeue")
    work()
    assert alice.sees(job)["explanation"] == "It is running."


def test_accounting_tells_how_a_forgotten_job_ended_when_it_left_no_file(alice, shims):
    needs.lab("slurm-accounting")
    job = alice.waits_for(alice.submits("true", hold=True), "held")
    shims.put("squeue", ONLY_ACTIVE)
    lab.run_as("alice", f"scancel {job['scheduler_id']}")
    assert alice.waits_for(job)["explanation"] == "It was cancelled outside the portal."


def test_a_reused_id_is_not_mistaken_for_ours(alice, shims):
    job = alice.waits_for(alice.submits(UNTIL_TOLD + "exit 3"), "running")
    job_id = job["scheduler_id"]
    stranger = f"{job_id}|{job_id}|N/A|RUNNING|None|0|media|0:01|1:00|N/A|N/A|node01|/home/alice/a.sh"
    shims.put("squeue", f"echo '{stranger}'")
    shims.put("sacct", NO_ACCOUNTING)
    shims.put("scancel", "touch $here/cancelled")
    (folder_of(job) / "go").touch()
    alice.asks("cancel", job)
    assert alice.waits_for(job)["exit_code"] == 3
    assert not (shims.folder / "cancelled").exists()


def test_a_dependant_does_not_run_after_a_failure_that_slurm_has_forgotten(alice, shims):
    first = alice.waits_for(alice.submits(UNTIL_TOLD + "exit 3"), "running")
    (folder_of(first) / "go").touch()
    until(lambda: slurm_state(first["scheduler_id"]) == "FAILED")
    shims.once("sbatch", '/usr/bin/sbatch "${@/--dependency=*/--no-kill}"')  # As Slurm treats an id that it has purged.
    second = alice.submits(COUNTED, after=[first["id"]])
    tasks.advance_jobs(alice.cluster.pk)
    until(lambda: slurm_state(alice.sees(second)["scheduler_id"]) == "FAILED")
    second = alice.waits_for(second)
    assert (second["state"], starts(second)) == ("cancelled", 0)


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


def test_a_poll_is_one_command_on_the_same_login_however_many_the_jobs(alice, shims, relay):
    jobs = [alice.submits("true", hold=True) for _ in range(10)]
    alice.waits_for(jobs[-1], "held")
    for command in ("squeue", "sacct"):
        shims.put(command, f'echo {command} >>$here/calls; /usr/bin/{command} "$@"')
    alice.post("/api/v1/jobs/reload/")
    assert ((shims.folder / "calls").read_text(), relay.connections) == ("squeue\n", 1)


def test_an_unwritable_stage_area_is_named(on_lab):
    job = on_lab("alice", stage_root="/stage/bob/jobs").runs("true")
    assert (job["state"], job["explanation"]) == (
        "failed",
        "Its files could not be staged: Permission denied: /stage/bob/jobs.",
    )


def test_a_full_stage_area_is_named_and_left_clean(on_lab):
    alice = on_lab("alice", stage_root=str(disk := lab.new_folder("alice", "/tmp")))
    with lab.small_disk(disk):
        job = alice.runs("true", files=[upload("big", b"x" * 2**21)])
        assert lab.run_as("alice", f"ls -A {disk}") == ""
    assert job["explanation"] == f"Its files could not be staged: There is no space left on the disk at {disk}."


def test_a_stalled_cluster_holds_only_its_share_of_the_workers_and_delays_no_other(alice, relay, on_lab, settings):
    stalled = [alice.submits("true") for _ in range(8)]
    bob = on_lab("bob", name="other")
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
        {"cluster": other.name, "method": "password", "username": "bob", "password": lab.password("bob")},
    )
    jobs = [alice.waits_for(alice.submits("true", hold=True, cluster=name), "held") for name in ("gpu", "other")]
    lab.run_as("bob", f"scancel {jobs[1]['scheduler_id']}")
    relay.flowing.clear()
    with ThreadPoolExecutor() as thread:
        reloading = thread.submit(actions.reload, alice.user)
        until(lambda: alice.sees(jobs[1])["state"] == "cancelled")
        relay.flowing.set()
    assert reloading.result() == []


@pytest.mark.parametrize("credential", ["key", "password"])
def test_a_credential_that_stops_working_under_50_jobs_costs_one_failed_login(on_lab, relay, monkeypatch, credential):
    alice = on_lab("alice", port=relay.port)
    Researcher.in_lab("alice", alice.cluster, install_key=credential == "key")
    jobs = [alice.submits("true", hold=True) for _ in range(50)]
    alice.waits_for(jobs[-1], "held")
    if credential == "key":
        with access.connect(alice.registration) as connection:
            authorized_keys.remove(connection, alice.registration.public_key)
    else:  # The lab's password has to stay, so it is the portal's copy that is made stale.
        alice.registration.hold_password("last year's", timedelta(hours=1))
    access.pool.close()
    relay.connections = 0

    with monkeypatch.context() as patch, ThreadPoolExecutor(4) as processes:
        patch.setattr(access.pool, "get", lambda key, connect: connect())  # Processes share no pool.
        problems = list(processes.map(lambda _: actions.reload(alice.user)[0].code, range(8)))
    work()
    assert (problems, relay.connections) == (["sign_in_needed"] * 8, 1)
    assert all("can no longer log in to GPU" in alice.opens(page) for page in (jobs[0], "/jobs/"))

    lab.run_as("alice", "scancel " + " ".join(Job.objects.values_list("scheduler_id", flat=True)))
    alice.post("/sign-in/", {"cluster": "gpu", "username": "alice", "password": lab.password("alice")})
    tasks.poll_cluster(alice.cluster.pk)
    assert set(Job.objects.values_list("state", flat=True)) == {"cancelled"}


def test_a_full_home_leaves_authorized_keys_as_it_was(on_lab):
    disk, line = lab.new_folder("alice", "/tmp"), "ssh-ed25519 AAAAmine laptop"
    cluster = on_lab("alice", command_prologue=f"HOME={disk}").cluster
    with lab.small_disk(disk):
        lab.run_as("alice", f"cd {disk}; mkdir .ssh; echo {line} >.ssh/authorized_keys; cat /dev/zero >full || true")
        alice = Researcher.in_lab("alice", cluster, install_key=True)
        answer = alice.put(f"/api/v1/clusters/gpu/files/content/?path={disk}/more", b"x" * 9000)
        assert lab.run_as("alice", f"cd {disk}; ls -A . .ssh; cat .ssh/*").split() == [
            *(".:", ".ssh", "full", ".ssh:", "authorized_keys"),
            *line.split(),
        ]
    assert (answer.status_code, answer.json()["code"]) == (507, "no_space")
    assert "The portal has no key here" in alice.opens("/clusters/")
