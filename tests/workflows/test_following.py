"""Runs whose script only writes a log, in the form of the one that Snakemake wrote on the lab's centre."""

from html import unescape
from pathlib import Path

import pytest
import yaml
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from clusters.site.file import SiteFileError, export_site, import_site
from common.problems import Problem
from jobs.history import folders
from jobs.models import Job
from tests.pipelines.test_pipelines import sends
from tests.support import lab
from tests.support.researcher import folder_of
from tests.support.workflows import counts, jobs_of, progress
from workflows import reading
from workflows.models import Run

RECORDED = (Path(__file__).parents[1] / "data/snakemake-on-slurm.log").read_text()
ONE_JOB = """rule align:
    jobid: {n}
    wildcards: sample={n}
Job {n} has been submitted with SLURM jobid 7{n} (log: /nowhere/7{n}.log).
Finished jobid: {n} (Rule: align)
"""


@pytest.fixture
def logs(ada, cluster, home):
    """Ends a run that has written this log."""
    setup = 'cp ~/log "$portal_control/$portal_log"; exit 1'
    application = cluster.applications.create(name="snakemake", workflow_engine="snakemake", workflow_setup=setup)
    application.queues.set(cluster.queues.all())

    def logs(text):
        (home / "log").write_text(text)
        return ada.runs(application="snakemake", fields={"workflow": "~/log"})

    return logs


@pytest.mark.parametrize("size", [2**20, 1500])
def test_log_says_the_same_wherever_the_readings_cut_it(ada, eve, logs, monkeypatch, size):
    monkeypatch.setattr(reading, "BYTES_AT_A_TIME", size)
    job = logs(RECORDED)
    assert counts(progress(ada, job)) == {"align": {"completed": 1, "failed": 1}, "summary": {}}
    [failed] = jobs_of(ada, job, state="failed")
    assert failed["label"] == "sample=b"
    assert failed["output"].endswith(f"/rule_align/b/{failed['scheduler_id']}.log")
    for path in ("workflow/", "workflow/jobs/"):
        assert {eve.get(f"{root}/jobs/{job['id']}/{path}").status_code for root in ("", "/api/v1")} == {404}


def test_requeued_run_starts_its_count_anew(ada, logs):
    job = logs(RECORDED + "hpcportal: the workflow starts.\n" + ONE_JOB.format(n=9))
    assert counts(progress(ada, job)) == {"align": {"completed": 1}}


def test_pages_of_10000_jobs_cost_what_those_of_two_do(ada, logs):
    def cost(count):
        job = logs("".join(ONE_JOB.format(n=n) for n in range(count)))
        assert progress(ada, job)["completed"] == count
        with CaptureQueriesContext(connection) as queries:
            assert len(ada.opens(f"/jobs/{job['id']}/workflow/")) < 10_000
            assert ada.opens(f"/jobs/{job['id']}/workflow/jobs/").count("sample=") == min(count, 100)
        return len(queries)

    assert cost(10_000) <= cost(2)


def test_sweeps_and_open_quotes_are_refused(ada, logs):
    fields = {"workflow": "Snakefile", "config": "title='half"}
    findings = ada.checks(application="snakemake", fields=fields, array="1-2")["findings"]
    assert {"not_for_a_workflow", "open_quote"} <= {each["code"] for each in findings}


def test_form_offers_no_sweep_and_no_suggestion_from_other_workflows(ada, logs):
    logs("")
    Job.objects.update(state="completed", usage={"elapsed_seconds": [60, "scheduler"]})
    asked = {"application": "snakemake", "fields": {"workflow": "~/log"}, "walltime_seconds": 7200}
    assert ada.checks(**asked)["suggestion"] is None
    form = ada.opens(reverse("submit-to", args=["gpu", "snakemake"]))
    assert 'name="sweep"' not in form and 'name="array"' not in form


@pytest.mark.parametrize("known", [{"left_behind": 2}, {"has_read_the_end": False}])
def test_run_and_its_folder_stay_while_its_jobs_may_be_in_the_queue(ada, logs, known):
    progress(ada, job := logs(RECORDED))
    Run.objects.update(submits_jobs=True, next_action_at=timezone.now(), **known)
    url = f"/api/v1/jobs/{job['id']}/"
    assert [ada.delete(url + query).json()["code"] for query in ("", "?with_folder=true")] == ["jobs_left"] * 2
    with pytest.raises(Problem, match="is in use"):
        folders.delete(ada.registration, [Job.objects.get().directory])
    assert folder_of(job).is_dir()
    Run.objects.update(left_behind=0, has_read_the_end=True)
    assert ada.delete(url).status_code == 204


def test_pipeline_stays_while_a_step_has_left_jobs_and_its_cancel_reaches_them(ada, logs):
    logs("")
    steps = {"flow": {"application": "snakemake", "fields": {"workflow": "~/log"}}}
    pipeline = sends(ada, steps).json()
    progress(ada, job := {"id": pipeline["steps"][0]["job"]})
    run = Run.objects.filter(job=job["id"])
    run.update(submits_jobs=True, next_action_at=timezone.now(), left_behind=1)
    assert ada.delete(f"/api/v1/pipelines/{pipeline['id']}/").json()["code"] == "jobs_left"
    ada.post(f"/api/v1/pipelines/{pipeline['id']}/cancel/")
    assert run.get().cancel_requested


def test_run_that_was_out_of_time_goes_on_in_its_folder_and_has_one_button_to_resume(ada, logs):
    job = ada.reviewed(logs(RECORDED))
    request = Job.objects.get().request | {"walltime_seconds": 60}
    Job.objects.update(state="timeout", request=request, diagnosis={"code": "time_limit", "evidence": "", "values": {}})
    page = ada.get(f"/jobs/{job['id']}/").content.decode()
    assert reverse("retry", args=[job["id"]], query={"queue": request["queue"], "walltime_seconds": 120}) in unescape(
        page
    )
    assert page.count(reverse("continue", args=[job["id"]])) == 1 and 'id="resume"' in page and 'id="times"' in page
    retried = ada.waits_for(ada.goes_on("retry", job, walltime_seconds=120))
    assert (retried["directory"], progress(ada, retried)["engine"]) == (job["directory"], "snakemake")


def test_site_file_keeps_an_engine_and_refuses_one_that_it_does_not_know(db):
    text = (lab.EXAMPLES / "workflows/site.yaml").read_text()
    import_site(text.replace("engine:", "submits_jobs: false, engine:").encode())
    [application] = yaml.safe_load(export_site())["clusters"][0]["applications"]
    assert application["workflow"] == {"engine": "snakemake", "setup": "module load snakemake", "submits_jobs": False}
    with pytest.raises(SiteFileError, match="“make” is not one of snakemake, nextflow"):
        import_site(text.replace("engine: snakemake", "engine: make").encode())
