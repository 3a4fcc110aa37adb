"""Pages and answers say what has happened, and lead somewhere."""

import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from jobs import lifecycle, tasks
from jobs.models import Job, Watch, Worker
from jobs.states import State
from tests.support.researcher import TIME_IS_UP, text_of, work
from tests.support.waiting import until


def ago(seconds):
    return timezone.now() - timedelta(seconds=seconds)


def test_in_maintenance_a_cancel_is_sent_and_an_end_is_seen(ada, cluster, home):
    endless = ada.waits_for(ada.submits("sleep 600"), "running")
    ending = ada.waits_for(ada.submits("until [ -e ~/go ]; do sleep 0.05; done"), "running")
    cluster.in_maintenance = True
    cluster.save()
    ada.asks("cancel", endless)
    (home / "go").touch()
    assert [ada.waits_for(job, seconds=30)["state"] for job in (endless, ending)] == ["cancelled", "completed"]


def test_the_time_of_a_job_that_cannot_be_seen_stands_still_and_its_cancel_is_said_to_wait(ada):
    job = ada.waits_for(ada.submits("sleep 600"), "running")
    Job.objects.update(started_at=(began := ago(500)))
    Watch.objects.update(problem="timed_out", checked_at=began + timedelta(seconds=100))
    assert ada.sees(job)["run_seconds"] == 100
    assert "Your cancel has not reached the scheduler yet" in ada.asks("cancel", job).json()["explanation"]
    assert "Your cancel has not reached the scheduler yet" in ada.opens(job)
    ada.waits_for(job, "cancelled")


@pytest.mark.parametrize(("action", "why"), [("cancel", "has not ended can be cancelled"), ("release", "a held job")])
def test_an_action_that_does_nothing_is_not_said_to_be_done(ada, action, why):
    job = ada.runs("true") if action == "cancel" else ada.waits_for(ada.submits("sleep 600"), "running")
    page = text_of(ada.post("/jobs/act/", {"action": action, "jobs": [job["id"]]}, follow=True))
    assert "Done for" not in page and "Not done for 1 job." in page and why in page
    assert ada.asks(action, job).status_code == 202
    ada.asks("cancel", job)
    ada.waits_for(job)


def test_a_dependant_that_is_seen_cancelled_before_its_predecessor_is_seen_failed_gets_its_cause(ada):
    needed = ada.submits("exit 1", name="needed")
    job = ada.submits("true", after=[needed["id"]])
    Job.objects.update(state="queued")
    lifecycle.move(Job.objects.get(pk=job["id"]), State.CANCELLED)
    lifecycle.move(Job.objects.get(pk=needed["id"]), State.FAILED)
    assert "a job that had to complete first did not (needed)" in ada.sees(job)["explanation"]


def test_a_continued_job_names_the_one_that_it_goes_on_as_and_advises_nothing(ada):
    first = ada.submits(f"[ -e once ] || {{ touch once; {TIME_IS_UP}; }}", walltime_seconds=600, continuations=1)
    second = until(lambda: work() or Job.objects.filter(previous=first["id"]).first(), pause=0.05)
    seen = ada.sees(first)
    assert (seen["follow_ups"], seen["diagnosis"]["advice"]) == ([str(second.pk)], "")


def test_a_job_that_is_not_sent_says_what_it_waits_for(ada):
    job = ada.submits("true")
    assert ada.sees(job)["explanation"] == "Its files are being put on the cluster."
    Job.objects.update(next_action_at=ago(120))
    assert "for the portal's workers, which do not answer" in ada.sees(job)["explanation"]
    tasks._sign_of_life()
    assert Worker.alive() and "for its turn" in ada.sees(job)["explanation"]
    Job.objects.update(lease=uuid.uuid4(), leased_until=ago(-600))
    assert "for GPU to answer and take its files" in ada.sees(job)["explanation"]


def test_a_task_that_a_job_lacks_leads_to_its_tasks(ada, cluster):
    cluster.scheduler = "slurm"
    cluster.save()
    job = ada.submits("true", array="1-3")
    for task in ("9", "x"):
        assert f"no task {task}. Its tasks are 1-3." in ada.opens(f"/jobs/{job['id']}/?tab=stdout&task={task}")


def test_an_empty_error_file_can_be_downloaded(ada):
    job = ada.runs("true")
    link = f"/jobs/{job['id']}/stderr/download/"
    assert link in ada.opens(f"/jobs/{job['id']}/stderr/")
    answer = ada.get(link)
    assert (answer.status_code, answer.getvalue()) == (200, b"")
    assert f"e.{job['scheduler_id']}" in answer["Content-Disposition"]
