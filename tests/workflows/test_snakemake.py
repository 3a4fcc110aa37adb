"""The real Snakemake on this machine, where its steps run inside its own job."""

import os
import signal

import pytest

from tests.support import lab, workflows
from tests.support.researcher import folder_of, upload
from tests.support.workflows import counts, progress

pytestmark = pytest.mark.full


@pytest.fixture(autouse=True)
def _snakemake(cluster):
    application = cluster.applications.create(
        name="snakemake", workflow_engine="snakemake", workflow_setup=workflows.setup_line()
    )
    application.queues.set(cluster.queues.all())


def test_example_gives_its_own_result_and_none_from_the_log(ada):
    file = upload("Snakefile", (lab.EXAMPLES / "workflows/Snakefile").read_bytes())
    job = ada.submits(application="snakemake", files=[file], fields='{"workflow": "Snakefile", "config": "count=2"}')
    assert ada.results_of(job) == {"total": 5}


def test_failed_step_shows_its_log_and_resume_runs_only_the_rest(ada):
    job = workflows.starts(ada, "fail-b", fields={"config": "'samples=a b c'", "options": "--keep-going"})
    seen = progress(ada, job)
    assert counts(seen) == {"align": {"completed": 2, "failed": 1}, "summary": {}}
    assert (seen["completed"], seen["total"], seen["can_resume"]) == (2, 4, True)
    assert [(each["label"], each["log_end"]) for each in seen["failures"]] == [("sample=b", "<b>no reads</b> in b")]
    assert b"&lt;b&gt;no reads" in ada.get(f"/jobs/{job['id']}/").content
    assert "Error in rule align" in ada.reads(job, stream="stderr")

    folder = folder_of(ada.sees(job))
    (folder / "fail-b").unlink()
    resumed = ada.goes_on("continue", job)
    assert counts(progress(ada, resumed)) == {"align": {"completed": 1}, "summary": {"completed": 1}}
    assert sorted((folder / "ran").read_text().split()) == ["a", "b", "b", "c"]


def test_folder_is_unlocked_after_a_kill_but_not_under_a_run_that_lives(ada):
    job = workflows.starts(ada, "hold-a", fields={"config": "samples=a"})
    progress(ada, job, lambda seen: counts(seen).get("align") == {"running": 1})
    running = ada.sees(job)
    folder = folder_of(running)

    rival = ada.runs(application="snakemake", workdir=str(folder), fields={"workflow": "Snakefile"})
    assert "another run of a workflow is using this folder" in ada.reads(rival, stream="stderr")
    assert ada.sees(job)["state"] == "running"

    os.killpg(int(running["scheduler_id"]), signal.SIGKILL)
    workflows.was_killed_long_ago(job, folder)
    assert counts(progress(ada, job))["align"] == {"unknown": 1}
    (folder / "hold-a").unlink()
    assert ada.waits_for(ada.goes_on("continue", job))["state"] == "completed"
    assert (folder / "ran").read_text().split() == ["a", "a"]  # Its half-written output did not count.
