"""A job that runs in a folder of its user's may bring files, and overwrites none."""

import pytest

from tests.support.researcher import upload


@pytest.fixture
def project(home):
    (home / "project/data").mkdir(parents=True)
    (home / "project/data/own").write_text("own ")
    (home / "project/same").write_text("same ")
    (home / "elsewhere/data").mkdir(parents=True)
    (home / "elsewhere/data/-more").write_text("more ")
    return home / "project"


def test_uploads_and_picked_files_are_added_to_the_folder(ada, project):
    job = ada.runs(
        "cat new same data/own data/-more",
        workdir=str(project),
        files=[upload("new", "new ")],
        file_paths=["elsewhere/data", "project/same"],
    )
    assert ada.reads(job) == "new same own more "
    assert ada.runs("true", workdir=str(project), files=[upload("new", "new ")])["state"] == "completed"
    assert not list(project.glob(".staging*"))


def test_a_file_that_differs_from_the_one_there_stops_the_job_and_changes_nothing(ada, project):
    before = sorted(project.rglob("*"))
    refused = ada.sends("true", workdir=str(project), files=[upload("same", "longer")])
    assert "project/same is there already, and differs" in refused.json()["files"][0]
    job = ada.runs("true", workdir=str(project), files=[upload("new", ""), upload("same", "other")])
    assert (job["state"], job["explanation"]) == (
        "failed",
        f"Its files could not be staged: {project}/same exists already.",
    )
    assert (sorted(project.rglob("*")), (project / "same").read_text()) == (before, "same ")
