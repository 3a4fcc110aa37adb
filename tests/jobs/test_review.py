"""Diagnosis, continuing and usage, of jobs that really run."""

import shutil
import sys

import pytest
from django.utils import timezone

from clusters.schedulers.reports import Usage
from jobs.diagnosis import remedies
from jobs.models import Job
from jobs.review import usage
from jobs.submitting import creation
from tests.support.researcher import TIME_IS_UP, folder_of, upload, work
from tests.support.waiting import until

# Each run gets one step further before it is stopped.
STEPS = "echo step >>checkpoint; (($(wc -l <checkpoint) >= 3)) && cat input || " + TIME_IS_UP
# It holds 64 MB until the wrapper has seen that.
HUNGRY = """
import pathlib, re, time
data, [notes] = b"x" * 2**26, pathlib.Path(".portal").glob("*/exit")
while time.process_time() < 0.5: pass
while max(map(int, re.findall(r"memory \\d+ (\\d+)", notes.read_text())), default=0) < 2**16: time.sleep(0.1)
"""


def test_a_failure_is_diagnosed_with_its_evidence_and_a_success_is_not(ada):
    failed = ada.reviewed(ada.submits("echo start; gromacz -v"))
    assert failed["diagnosis"]["code"] == "command_not_found"
    assert "gromacz: command not found" in failed["diagnosis"]["evidence"]
    page = ada.opens(failed)
    assert "<title>Failed: test" in page and failed["diagnosis"]["message"] in page
    assert ada.reviewed(ada.submits("gromacz -v; true"))["diagnosis"] is None


def test_continuing_finds_the_checkpoint_and_asking_twice_starts_one_job(ada):
    first = ada.reviewed(ada.submits(STEPS, walltime_seconds=600, files=[upload("input", "done")]))
    assert (first["state"], first["diagnosis"]["changes"]) == (
        "timeout",
        {"queue": "pequena", "walltime_seconds": 1200},
    )
    second, repeat = (ada.post(f"/api/v1/jobs/{first['id']}/continue/", {"times": 5}).json() for _ in range(2))
    assert (second["id"], second["previous"]) == (repeat["id"], first["id"])
    last = until(lambda: work() or Job.objects.filter(state="completed", review_at=None).first(), pause=0.05)
    assert (ada.reads({"id": last.pk}), last.continuations, Job.objects.count()) == ("done", 3, 3)
    assert [path.name for path in folder_of(first).parent.glob("[!.]*")] == ["test"]


@pytest.mark.parametrize(("script", "jobs"), [(TIME_IS_UP, 2), ("exit 1", 1)], ids=["time limit", "failure"])
def test_unattended_continuing_stops_at_its_count_and_follows_only_time_limits(ada, script, jobs):
    ada.submits(script, walltime_seconds=600, continuations=1)
    until(lambda: work() or not Job.objects.exclude(ended_at__isnull=False, review_at=None).exists(), pause=0.05)
    assert Job.objects.count() == jobs


def test_a_continuation_that_the_site_now_refuses_is_noted_and_says_why(ada, cluster):
    job = ada.submits(TIME_IS_UP, walltime_seconds=600, continuations=1, queue="media")
    cluster.queues.filter(name="media").update(is_open=False)
    assert "It could not be continued" in ada.opens(ada.reviewed(job))
    assert "The queue media is closed" in ada.asks("continue", job).json()["detail"]


def test_a_continuation_waits_for_a_free_place_in_a_capped_queue(ada, cluster):
    job = ada.submits(TIME_IS_UP, walltime_seconds=600, continuations=1)
    other = ada.submits("sleep 60")
    cluster.queues.update(max_jobs_per_user=1)
    assert ada.reviewed(job)["is_in_review"] and Job.objects.count() == 2
    ada.asks("cancel", other)
    ada.waits_for(other)
    Job.objects.filter(pk=job["id"]).update(review_at=timezone.now())
    work()
    assert Job.objects.filter(previous=job["id"]).exists()


def test_a_job_is_not_continued_in_a_folder_that_is_anothers_by_now(ada):
    old = ada.runs("true")
    shutil.rmtree(folder_of(old))
    assert ada.runs("true")["directory"] == old["directory"]
    assert ada.asks("continue", old).json()["code"] == "folder_gone"


@pytest.fixture
def ended_sweep(ada, cluster):
    """On a scheduler that has arrays, and is never asked. Its third row has timed out."""
    cluster.scheduler = "slurm"
    cluster.save()
    job = Job.objects.get(pk=ada.submits("#!/bin/sh\n#SBATCH -H -a 0-9%2", sweep="x,y\na,1\nb,2\nc,3")["id"])
    job.tasks.update(state="completed")
    job.tasks.filter(index=3).update(state="timeout")
    job.row().update(state="timeout", workdir=ada.registration.home)
    return {"id": job.pk}


def test_a_retried_row_keeps_its_index_and_throttle_but_not_a_hold_and_run_again_has_every_row(ada, ended_sweep):
    again = ada.asks("retry", ended_sweep).json()
    assert (again["request"]["array"], again["request"]["hold"]) == ("3%2", False)
    page = ada.opens(f"/jobs/{again['id']}/again/")
    assert "x,y\na,1\nb,2\nc,3" in page and 'value="3%2"' not in page


def test_continuing_and_retrying_at_the_same_moment_run_a_task_once(ada, ended_sweep, monkeypatch):
    check = creation.check

    def overtaken(*arguments, **options):
        monkeypatch.undo()
        assert ada.asks("continue", ended_sweep).status_code == 201
        return check(*arguments, **options)

    monkeypatch.setattr(creation, "check", overtaken)
    assert ada.asks("retry", ended_sweep).json()["code"] == "tasks_taken"


def test_a_restored_backup_cannot_continue_a_job_a_second_time(ada):
    job = ada.runs("echo ran >>runs")
    for _ in range(2):
        ada.waits_for(ada.asks("continue", job).json())
        Job.objects.exclude(pk=job["id"]).delete()
    assert (folder_of(job) / "runs").read_text() == "ran\nran\n"


@pytest.mark.parametrize(
    ("hours", "queue", "label"),
    [
        (0.5, "pequena", "Run again with 1 h"),
        (2, "pequena", "Run again in media with 4 h"),
        (500, "grande", "Run again with 720 h"),
        (720, "grande", None),
    ],
)
def test_the_remedy_for_a_time_limit_is_a_request_that_fits(ada, hours, queue, label):
    job = Job.objects.get(pk=ada.submits("true", queue=queue, walltime_seconds=int(hours * 3600))["id"])
    job.diagnosis = {"code": "time_limit", "evidence": "", "values": {}}
    remedy = remedies.of_job(job).remedy
    assert (remedy and remedy.label) == label


def test_the_remedys_button_opens_the_form_with_it(ada):
    page = ada.opens(f"/jobs/{ada.runs('true')['id']}/again/?queue=media&walltime_seconds=14400")
    assert 'value="4h"' in page and 'value="media" checked' in page


def test_without_accounting_the_wrapper_measures_and_says_so(ada):
    job = ada.reviewed(ada.submits(f"#!{sys.executable}\n{HUNGRY}", memory_mb=1024))
    bars = {bar["resource"]: bar for bar in job["usage"]}
    assert 64 < bars["memory_mb"]["used"] < 128 and bars["memory_mb"]["asked"] == 1024
    assert 0.4 < bars["cpus"]["used"] * bars["walltime_seconds"]["used"] < 2
    assert {bar["measured_by"] for bar in bars.values()} == {"wrapper"}
    assert "Measured by the portal" in ada.opens(f"/jobs/{job['id']}/?tab=usage")


def test_advice_comes_only_when_use_and_request_are_far_apart():
    def advice(used, state="completed"):
        request = {"cpus": 8, "memory_mb": 8192, "walltime_seconds": 36000}
        return [
            bar.advice for bar in usage.bars(Job(state=state, request=request, usage=usage.summarise({None: used}, {})))
        ]

    assert advice(Usage(20000, 150000, 6000)) == advice(Usage(1000, 1000, 900), "failed") == ["", "", ""]
    time, cpus, memory = advice(Usage(1000, 1000, 900))
    assert time.startswith("30 min would") and "Ask for 1," in cpus and memory.startswith("1.5 GB would")
    assert [text[:13] for text in advice(Usage(35000, 270000, 8000))] == ["It came close", "", "It came close"]


@pytest.mark.parametrize(("continuations", "state"), [(2, "completed"), (1, "cancelled")])
def test_a_dependant_waits_for_the_continuations_too(ada, continuations, state):
    chain = ada.submits(STEPS, walltime_seconds=600, continuations=continuations, files=[upload("input", "")])
    dependant = ada.waits_for(ada.submits("wc -l <checkpoint", after=[chain["id"]], workdir_of=chain["id"]))
    assert (dependant["state"], ada.reads(dependant)) == (state, "3\n" if state == "completed" else "")


def test_a_continuation_does_not_make_up_for_a_task_that_failed(ada):
    script = f"[[ $PORTAL_TASK_INDEX == 2 ]] || exit 1; [[ -e once ]] || {{ touch once; {TIME_IS_UP}; }}; touch done"
    array = ada.submits(script, array="1-2%1", walltime_seconds=600, continuations=2)
    needs = ada.submits("true", after=[array["id"]])
    follows = ada.submits("ls done", after_any=[array["id"]], workdir_of=array["id"])
    assert [job["state"] for job in ada.waits_for_all(needs, follows)] == ["cancelled", "completed"]


def test_jobs_that_wait_for_a_continuation_do_not_take_its_place_in_a_capped_queue(ada, cluster):
    chain = ada.submits(f"[ -e once ] || {{ touch once; {TIME_IS_UP}; }}", walltime_seconds=600, continuations=1)
    dependant = ada.submits("true", after=[chain["id"]])
    cluster.queues.update(max_jobs_per_user=1)
    assert ada.waits_for(dependant, seconds=30)["state"] == "completed"
