"""Snakemake on Grid Engine, through its generic executor and the portal's commands."""

import pytest

from tests.support import lab, workflows
from tests.support.researcher import folder_of
from tests.support.waiting import until
from tests.support.workflows import counts, jobs_of, progress


@pytest.mark.schedulers("gridengine")
def test_resume_waits_for_what_a_killed_engine_has_left_and_keeps_its_work(on_lab):
    alice = on_lab(lab.ALICE, applications=[workflows.application("pequena")])
    job = workflows.starts(alice, "hold-a", fields={"config": "samples=a"})
    progress(alice, job, lambda seen: counts(seen).get("align") == {"running": 1})
    [first], folder = jobs_of(alice, job), folder_of(alice.sees(job))

    lab.run_as(lab.ALICE, f"qdel {alice.sees(job)['scheduler_id']}")
    workflows.was_killed_long_ago(job, folder)
    progress(alice, job, lambda seen: seen["left_behind"] == 1)
    resumed = alice.goes_on("continue", job)
    alice.waits_for(resumed, "running")
    url, waiting = f"/api/v1/jobs/{resumed['id']}/output/?stream=stderr", f"earlier run's jobs: {first['scheduler_id']}"
    until(lambda: waiting in alice.get(url).getvalue().decode())

    (folder / "hold-a").unlink()
    assert counts(progress(alice, resumed)) == {"summary": {"completed": 1}}
    assert (folder / "ran").read_text().split() == ["a"]
