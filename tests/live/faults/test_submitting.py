"""No job is lost or started twice, whatever happens while it is submitted."""

import shutil
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from jobs import tasks
from jobs.models import Job
from jobs.submitting import steps
from tests.support import lab
from tests.support.researcher import folder_of, upload, work
from tests.support.shims import (
    COUNTED,
    NO_CONTROLLER,
    TIMED_OUT,
    UNTIL_TOLD,
    slurm_state,
    starts,
)
from tests.support.waiting import until

pytestmark = pytest.mark.schedulers("slurm")


def test_the_reply_to_a_submission_is_lost(alice, shims, relay):
    shims.once("sbatch", '/usr/bin/sbatch "$@"; touch $here/called; until [ -e $here/cut ]; do sleep 0.1; done')

    def cut_once_called():
        until((shims.folder / "called").exists)
        relay.cut()
        (shims.folder / "cut").touch()

    threading.Thread(target=cut_once_called).start()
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

    runs = lab.run_as(lab.ALICE, f"sbatch {late}")
    waits = lab.run_as(lab.ALICE, f"sbatch --hold {late}")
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


def test_a_scheduler_that_never_takes_the_job_is_given_up_on_with_its_words(alice, shims, monkeypatch):
    monkeypatch.setattr(steps.attempts, "MAX_ATTEMPTS", 2)
    shims.put("sbatch", TIMED_OUT)
    job = alice.runs(COUNTED)
    assert (job["state"], Job.objects.get().attempts.count()) == ("failed", 2)
    assert "Socket timed out" in job["explanation"]


@pytest.mark.parametrize("step", ["staged", "unclear", "queued"])
def test_a_cancel_at_any_step_keeps_the_script_from_starting(alice, shims, monkeypatch, step):
    job = alice.submits(COUNTED, hold=step == "queued")
    if step == "unclear":
        shims.once("sbatch", f'printf "%q " "$@" >$here/late; {TIMED_OUT}')
    with monkeypatch.context() as patch:
        if step == "staged":
            patch.setattr(steps.attempts, "submit", lambda job: steps.attempts.LATER)
        work()
    assert alice.sees(job)["state"] == ("held" if step == "queued" else "submitting")

    alice.asks("cancel", job)
    job = alice.waits_for(job)
    if step == "unclear":
        late = lab.run_as(lab.ALICE, f"sbatch {(shims.folder / 'late').read_text()}")
        until(lambda: slurm_state(late) == "FAILED")
    assert (job["state"], job["explanation"], starts(job)) == ("cancelled", "You cancelled it.", 0)


@pytest.mark.parametrize("wakes", ["after staging", "after submitting"])
def test_a_frozen_worker_that_wakes_after_its_lease_changes_nothing(alice, monkeypatch, wakes):
    job = alice.submits(COUNTED, files=[upload("input", "1")])
    owner, name = (steps.staging, "stage") if wakes == "after staging" else (steps.attempts, "_send")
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
    assert (starts(seen[0]), len(list(folder_of(seen[0]).parent.glob("[!.]*")))) == (1, 1)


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


def test_an_unclear_submission_can_be_cancelled_although_its_folder_is_gone(alice, shims):
    shims.put("sbatch", TIMED_OUT)
    job = alice.submits("true")
    work()
    shutil.rmtree(folder_of(alice.sees(job)))
    alice.asks("cancel", job)
    assert alice.waits_for(job)["state"] == "cancelled"


def test_a_cancel_between_a_workers_claim_and_its_attempt_sends_nothing(alice, monkeypatch):
    job, plan_again = alice.submits(COUNTED), steps.attempts.plan_again
    monkeypatch.setattr(steps.attempts, "plan_again", lambda row: alice.asks("cancel", job) and plan_again(row))
    job = alice.waits_for(job)
    assert (job["state"], job["scheduler_id"], Job.objects.get().attempts.count()) == ("cancelled", None, 0)


def test_a_folder_that_is_gone_before_anything_was_sent_fails_the_job_at_once(alice, monkeypatch):
    job = alice.submits("true")
    with monkeypatch.context() as patch:
        patch.setattr(steps.attempts, "submit", lambda job: steps.attempts.LATER)
        work()
    shutil.rmtree(folder_of(alice.sees(job)))
    work()
    assert (alice.sees(job)["state"], Job.objects.get().cause) == ("failed", "staging_failed")


def test_a_folder_that_goes_after_an_unclear_submission_is_waited_for_but_not_for_ever(alice, shims, monkeypatch):
    monkeypatch.setattr(steps.attempts, "PATIENCE_FOR_A_FOLDER", 3)
    shims.put("sbatch", TIMED_OUT)
    job = alice.submits("true")
    work()
    shutil.rmtree(folder_of(alice.sees(job)))
    assert [work() or alice.sees(job)["state"] for _ in range(3)] == ["submitting", "submitting", "unknown"]
