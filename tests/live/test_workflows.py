"""Snakemake on Grid Engine, through its generic executor and the portal's commands."""

import pytest

from tests.support import lab, workflows
from tests.support.researcher import folder_of
from tests.support.workflows import counts, jobs_of, progress


@pytest.mark.schedulers("gridengine")
def test_resume_first_ends_what_a_killed_engine_has_left(on_lab):
    alice = on_lab(lab.ALICE, applications=[workflows.application("pequena")])
    fields = {"config": "samples=a", "options": "--seconds-between-status-checks 1"}
    job = workflows.starts(alice, "hold-a", fields=fields)
    progress(alice, job, lambda seen: counts(seen).get("align") == {"running": 1})
    [first], folder = jobs_of(alice, job), folder_of(alice.sees(job))
    progress(alice, job, lambda seen: (folder / "ran").exists())

    lab.run_as(lab.ALICE, f"qdel {alice.sees(job)['scheduler_id']}")
    workflows.was_killed_long_ago(job, folder)
    progress(alice, job, lambda seen: seen["left_behind"] == 1)
    resumed = alice.goes_on("continue", job)
    progress(alice, resumed, lambda seen: counts(seen).get("align"))
    assert first["scheduler_id"] not in lab.run_as(lab.ALICE, "qstat | cut -c-10").split()

    (folder / "hold-a").unlink()
    assert counts(progress(alice, resumed)) == {"align": {"completed": 1}, "summary": {"completed": 1}}
    assert (folder / "ran").read_text().split() == ["a", "a"]
