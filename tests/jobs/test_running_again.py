"""A form that is filled from an earlier job, or a template, gives the job that was asked for."""

import os
import shutil
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from jobs.models import Input, Job, SweepTable, Task, Template
from jobs.remote import staging
from tests.support.forms import SubmitForm
from tests.support.researcher import folder_of, text_of, upload

SEEDS = "seed\n101\n102\n103\n104\n105\n106\n"
REWRITES = "cat input; echo rewritten >input"


@pytest.fixture
def on_slurm(cluster):
    """Which has arrays, and is never asked."""
    cluster.scheduler = "slurm"
    cluster.save()


def seeds_of(job):
    return {task.index: task.values[0] for task in Task.objects.filter(job=job["id"])}


def test_a_sweep_of_some_rows_is_offered_again_with_its_whole_table(ada, on_slurm):
    form = SubmitForm.to_run_again(ada, ada.submits("true", sweep=SEEDS, array="2,4"))
    assert (form["sweep"], form["array"]) == (SEEDS, "2,4")
    assert seeds_of(form.submit()) == {2: "102", 4: "104"}
    assert seeds_of(form.submit(array="")) == {row: f"10{row}" for row in range(1, 7)}


def test_a_sweep_that_was_stored_without_its_table_offers_only_the_rows_that_ran(ada, on_slurm):
    job = ada.submits("true", sweep=SEEDS, array="2,4%1")
    SweepTable.objects.all().delete()
    assert "only the rows that ran were kept" in ada.opens(f"/jobs/{job['id']}/again/")
    again = SubmitForm.to_run_again(ada, job).submit()
    assert (seeds_of(again), again["request"]["array"]) == ({1: "102", 2: "104"}, "1-2%1")


def test_the_answer_about_a_tables_commas_is_asked_for_and_kept(ada, on_slurm):
    table = "seed\tx\n0,1\t1\n2,3\t2\n"
    assert "sweep_commas" in ada.sends("true", sweep=table).json()["sweep"][0]
    job = ada.submits("true", sweep=table, sweep_commas="text")
    assert seeds_of(job) == seeds_of(SubmitForm.to_run_again(ada, job).submit()) == {1: "0,1", 2: "2,3"}
    saved = ada.sends("true", route="templates/", title="t", sweep=table, sweep_commas="decimal").json()
    assert seeds_of(SubmitForm.at(ada, f"/templates/{saved['id']}/").submit()) == {1: "0.1", 2: "2.3"}


@pytest.mark.parametrize("table", [b"%PDF-1.4\0", b'seed\n"1\n'])
def test_a_table_that_is_refused_keeps_the_job_from_going_with_the_older_one(ada, on_slurm, table):
    form = SubmitForm.to_run_again(ada, ada.submits("true", sweep=SEEDS))
    shown_again = SubmitForm(
        ada, ada.post(form.action, form.values | {"sweep_file": upload("t", table)}).content.decode()
    )
    assert "The job was not submitted" in shown_again.refusal()
    assert Job.objects.count() == 1


def test_an_input_that_its_program_rewrote_is_given_again_as_it_was_submitted(ada):
    first = ada.runs(REWRITES, files=[upload("input", "original")])
    second = ada.waits_for(SubmitForm.to_run_again(ada, first).submit())
    shutil.rmtree(folder_of(first))
    third = ada.waits_for(SubmitForm.to_run_again(ada, second).submit())
    assert [ada.reads(job) for job in (second, third)] == ["original"] * 2


def test_a_large_input_that_has_changed_or_gone_is_named_and_asked_about(ada, monkeypatch):
    monkeypatch.setattr(staging, "KEPT_BYTES", 3)
    first = ada.runs(REWRITES, files=[upload("input", "original"), upload("untouched", "original")])
    form = SubmitForm.to_run_again(ada, first)
    assert "These have changed since they were submitted: input." in form.refusal()
    assert ada.reads(ada.waits_for(form.submit(takes_changed="on"))) == "rewritten\n"
    (folder_of(first) / "untouched").unlink()
    assert "gone from the earlier job's folder: untouched." in form.refusal(takes_changed="on", name="other")


def test_a_mended_script_and_input_take_the_place_of_those_with_their_names(ada):
    first = ada.runs(script_file=upload("job.sh", "exit 1"), files=[upload("input", "old"), upload("other", "kept")])
    mended = {"script_file": upload("job.sh", "cat input other"), "new_files": upload("input", "new ")}
    assert ada.reads(ada.waits_for(SubmitForm.to_run_again(ada, first).submit(**mended))) == "new kept"


def test_a_script_that_is_not_utf8_is_given_again_byte_for_byte(ada):
    first = ada.runs(script_file=upload("job.sh", b"printf 'caf\xe9' | od -An -tx1"))
    assert ada.reads(ada.waits_for(SubmitForm.to_run_again(ada, first).submit())).split()[-1] == "e9"


def test_a_continued_job_runs_again_beside_its_checkpoint_or_afresh_with_its_inputs(ada):
    first = ada.runs("echo step >>state; cat state", files=[upload("state", "start\n")], continuations=3)
    second = ada.waits_for(ada.asks("continue", first).json())
    for job, steps in ((first, 3), (second, 4)):
        form = SubmitForm.to_run_again(ada, job)
        assert (form["continuations"], ada.reads(ada.waits_for(form.submit()))) == ("3", "start\n" + "step\n" * steps)
    assert ada.reads(ada.waits_for(form.submit(workdir=""))) == "start\nstep\n"


def test_a_cancel_does_not_take_the_continuations_out_of_the_form(ada):
    job = ada.submits("true", continuations=5)
    ada.asks("cancel", job)
    assert SubmitForm.to_run_again(ada, job)["continuations"] == "5"


def test_a_job_whose_dependency_failed_is_neither_continued_nor_run_again_without_it(ada, home):
    needed = ada.submits("exit 1", name="needed")
    job = ada.waits_for(ada.submits("true", after=[needed["id"]], workdir=str(home)), "cancelled")
    assert 'id="continue"' not in ada.opens(job)
    assert "It needs the job needed, which did not complete" in ada.asks("continue", job).json()["detail"]
    form = SubmitForm.to_run_again(ada, job)
    assert "needed did not complete, so this would never start" in form.refusal()
    assert ada.waits_for(form.submit(after=[]))["state"] == "completed"


@pytest.mark.parametrize("state", ["staging", "timeout"], ids=["active", "about to be continued"])
def test_a_job_that_was_cancelled_while_it_waited_goes_on_waiting_when_continued(ada, home, state):
    needed = ada.submits("sleep 60", name="needed", continuations=1)
    job = ada.submits("true", after=[needed["id"]], workdir=str(home))
    ada.asks("cancel", job)
    Job.objects.filter(pk=needed["id"]).update(state=state, review_at=timezone.now())
    assert [
        str(each.predecessor_id)
        for each in Job.objects.get(pk=ada.asks("continue", job).json()["id"]).dependencies.all()
    ] == [needed["id"]]


def test_a_retry_takes_new_resources_and_refuses_a_repeat_with_others(ada, on_slurm, home):
    job = ada.submits("true", sweep=SEEDS, memory_mb=100, workdir=str(home))
    Job.objects.update(state="failed", ended_at=timezone.now(), next_action_at=None)
    Task.objects.update(state="completed")
    Task.objects.filter(index=3).update(state="failed")

    def retry(**body):
        return ada.post(f"/api/v1/jobs/{job['id']}/retry/", body, "application/json")

    assert retry(memory=300).json() == {"memory": ["There is no such field."]}
    assert ada.post(f"/api/v1/jobs/{job['id']}/retry/?memory_mb=300").status_code == 400
    again = retry(memory_mb=300).json()
    assert (again["request"]["memory_mb"], seeds_of(again)) == (300, {3: "103"})
    assert retry(memory_mb=300).json()["id"] == again["id"]
    assert retry(memory_mb=600).json()["code"] == "goes_on_otherwise"
    assert SubmitForm.to_run_again(ada, again)["sweep"] == SEEDS


@pytest.mark.parametrize("route", ["/templates/{template}/", "/jobs/{job}/again/"])
def test_what_has_lost_its_application_opens_in_its_namesake_or_one_that_the_user_chooses(ada, cluster, route):
    template = ada.sends("echo kept", route="templates/", title="t", cpus=1).json()
    url = route.format(template=template["id"], job=ada.submits("echo kept")["id"])
    cluster.applications.get(name="script").delete()
    assert ada.get("/api/v1/templates/").json()["results"][0]["submission"]["application"] == "script"
    choice = ada.get(url, follow=True)
    assert "Its application no longer exists" in text_of(choice)
    form = SubmitForm.at(ada, f"/submit/gpu/gpuserial/?{choice.request['QUERY_STRING']}")
    assert form["script"] == "echo kept"
    cluster.applications.filter(name="gpuserial").update(name="script")
    assert SubmitForm.at(ada, url).action == "/submit/gpu/script/"


def test_a_job_that_ran_in_place_gets_its_input_as_submitted_and_the_rewritten_one_is_put_aside(ada, home):
    first = ada.runs(REWRITES, files=[upload("input", "original")], workdir=str(home))
    assert ada.reads(ada.waits_for(SubmitForm.to_run_again(ada, first).submit())) == "original"
    assert [file.read_text() for file in home.glob(".portal/*.replaced/input")] == ["rewritten\n"]


def test_a_continued_job_runs_again_with_what_its_user_has_mended_since(ada, home):
    for name in ("mended", "restart"):
        (home / name).write_text("old ")
    script = "cat mended restart input; echo -n 'later ' >restart"
    first = ada.runs(script, files=[upload("input", "42")], file_paths=["mended", "restart"])
    ada.waits_for(ada.asks("continue", first).json())
    (home / "mended").write_text("new ")
    again = SubmitForm.to_run_again(ada, first).submit(new_files=upload("input", "43"))
    assert ada.reads(ada.waits_for(again)) == "new later 43"


def test_python_that_is_typed_over_an_earlier_bash_script_runs_as_python(ada):
    form = SubmitForm.to_run_again(ada, ada.runs("true"))
    assert ada.reads(ada.waits_for(form.submit(script="#SBATCH --time=5\nprint(sum(range(7)))"))) == "21\n"


@pytest.mark.parametrize("code", ["first_queue_only", "more_processes", "outlasts_session", "unbounded"])
def test_a_job_that_was_stored_with_a_warning_that_no_check_gives_still_opens(ada, code):
    job = ada.submits("true")
    values = {"queue": "pequena", "cpus": 8, "ranks": 2, "hours": 12}
    Job.objects.update(findings=[{"level": "warn", "code": code, "line": None, "field": None, "values": values}])
    assert ada.sees(job)["findings"][0]["message"] in ada.opens(job)


def test_a_large_input_that_was_swapped_for_an_older_file_counts_as_changed_for_every_rerun(ada, home, monkeypatch):
    monkeypatch.setattr(staging, "KEPT_BYTES", 3)
    first = ada.runs("true", files=[upload("input", "original")], workdir=str(home))
    second = ada.waits_for(SubmitForm.to_run_again(ada, first).submit())
    (home / "older").write_text("replaced")
    os.utime(home / "older", (0, 0))
    (home / "older").replace(home / "input")
    for job in (first, second):
        assert "have changed since they were submitted: input." in SubmitForm.to_run_again(ada, job).refusal()


def test_templates_and_jobs_that_were_stored_without_the_new_columns_get_them(ada, cluster):
    job = ada.submits("true", continuations=3, files=[upload("input", "1")])
    ada.sends("true", route="templates/", title="t")
    Template.objects.update(cluster=None, application_name="")
    Job.objects.update(continuations_asked=0)
    Input.objects.update(upload_key=None)
    import_module("jobs.migrations.0009_fill_what_was_submitted").fill(apps, None)
    assert list(Template.objects.values_list("cluster", "application_name")) == [(cluster.pk, "script")]
    assert SubmitForm.to_run_again(ada, job)["continuations"] == "3"
    assert Input.objects.get().upload_key == Input.objects.get().upload_id
