"""A job ends as it really did, whatever the scheduler says or forgets."""

from datetime import timedelta

import pytest
from django.utils import timezone

from jobs import tasks
from jobs.models import Job
from tests.support import lab, needs
from tests.support.researcher import folder_of, work
from tests.support.shims import COUNTED, NO_ACCOUNTING, NO_CONTROLLER, ONLY_ACTIVE, UNTIL_TOLD, slurm_state, starts
from tests.support.waiting import until

pytestmark = pytest.mark.schedulers("slurm")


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
    lab.run_as(lab.ALICE, f"scancel {job['scheduler_id']}")
    assert alice.waits_for(job)["explanation"] == "It was cancelled outside the portal."


def test_a_reused_id_is_not_mistaken_for_ours(alice, shims):
    job = alice.waits_for(alice.submits(UNTIL_TOLD + "exit 3"), "running")
    job_id = job["scheduler_id"]
    stranger = f"{job_id}|{job_id}|N/A|RUNNING|None|0|media|0:01|1:00|N/A|N/A|node01|/home/{lab.ALICE}/a.sh"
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


def test_a_poll_is_one_command_on_the_same_login_however_many_the_jobs(alice, shims, relay):
    jobs = [alice.submits("true", hold=True) for _ in range(10)]
    alice.waits_for(jobs[-1], "held")
    for command in ("squeue", "sacct"):
        shims.put(command, f'echo {command} >>$here/calls; /usr/bin/{command} "$@"')
    alice.post("/api/v1/jobs/reload/")
    assert ((shims.folder / "calls").read_text(), relay.connections) == ("squeue\n", 1)


def test_neither_a_cancel_that_failed_nor_a_disk_that_is_away_costs_a_job_its_exit_code(alice, shims):
    job = alice.waits_for(alice.submits(UNTIL_TOLD + "exit 3"), "running")
    shims.put("scancel", "exit 1")
    alice.asks("cancel", job)
    work()
    (folder_of(job) / "go").touch()
    until(lambda: slurm_state(job["scheduler_id"]) == "FAILED")
    for command, script in (("squeue", ONLY_ACTIVE), ("sacct", NO_ACCOUNTING), ("scontrol", "exit 1")):
        shims.put(command, script)

    folder_of(job).chmod(0)
    Job.objects.update(missing_since=timezone.now() - timedelta(minutes=3))
    work()
    folder_of(job).chmod(0o700)
    assert alice.waits_for(job)["exit_code"] == 3
