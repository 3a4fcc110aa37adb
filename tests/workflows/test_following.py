"""Runs whose script only writes a log, in the form of the one that Snakemake wrote on the lab's centre."""

from pathlib import Path

import pytest
import yaml
from django.db import connection
from django.test.utils import CaptureQueriesContext

from clusters.site.file import SiteFileError, export_site, import_site
from tests.support import lab
from tests.support.workflows import counts, jobs_of, progress
from workflows import reading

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


def test_site_file_keeps_an_engine_and_refuses_one_that_it_does_not_know(db):
    text = (lab.EXAMPLES / "workflows/site.yaml").read_text()
    import_site(text.replace("engine:", "submits_jobs: false, engine:").encode())
    [application] = yaml.safe_load(export_site())["clusters"][0]["applications"]
    assert application["workflow"] == {"engine": "snakemake", "setup": "module load snakemake", "submits_jobs": False}
    with pytest.raises(SiteFileError, match="“make” is not one of snakemake, nextflow"):
        import_site(text.replace("engine: snakemake", "engine: make").encode())
