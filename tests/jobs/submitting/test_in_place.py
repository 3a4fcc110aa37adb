"""A job that runs in a folder of its user's may bring files, and overwrites none."""

import os
from pathlib import Path

import pytest

from clusters.transport.paths import RemotePath
from jobs.remote import staging
from tests.support.forms import SubmitForm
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


def test_an_input_is_not_replaced_under_a_job_that_needs_it_nor_is_that_job_continued_with_the_new_one(ada, project):
    script, here = "[ ! -e once ] || until [ -e go ]; do sleep 0.05; done; touch once", {"workdir": str(project)}
    first = ada.runs(script, files=[upload("in", "1")], **here)
    second = ada.waits_for(ada.asks("continue", first).json(), "running")
    assert "is there already" in ada.sends("true", files=[upload("in", "22")], **here).json()["files"][0]
    (project / "go").touch()
    ada.waits_for(second)
    assert ada.reads(ada.runs("cat in", files=[upload("in", "22")], **here)) == "22"
    assert "A later job in its folder has replaced in." in ada.asks("continue", second).json()["detail"]


def test_a_shared_folder_gives_job_files_its_group_and_colleagues_its_hidden_folder(ada, project):
    group = 4242 if os.geteuid() == 0 else os.getgroups()[-1]
    os.chown(project, -1, group)
    project.chmod(0o2770)
    held = RemotePath.from_ref(ada.post("/clusters/gpu/holding-folder/").json()["ref"]) / "big"
    Path(held).write_text("data")
    ada.runs("true", workdir=str(project), file_paths=[held.ref])
    assert (project / "big").stat().st_gid == group
    assert [path.stat().st_mode & 0o1720 for path in (project / ".portal", *project.glob(".portal/*.inputs"))] == [
        0o1720,
        0o700,
    ]


def test_a_link_that_leaves_a_picked_folder_still_leads_to_its_file(ada, project):
    (project / "data/mesh").symlink_to("../same")
    assert ada.reads(ada.runs("cat data/mesh", file_paths=["project/data"])) == "same "


def test_a_large_input_is_linked_only_if_the_job_cannot_write_through_the_link(ada, project, monkeypatch):
    monkeypatch.setattr(staging, "LINK_ABOVE_BYTES", 2)
    (project / "data/own").chmod(0o444)
    job = ada.runs("echo clobbered >same; test -L data/own", file_paths=["project/same", "project/data"])
    assert (job["state"], (project / "same").read_text()) == ("completed", "same ")


def test_the_hidden_folder_is_not_opened_to_a_group_other_than_the_folders(ada, project):
    project.chmod(0o775)
    ada.runs("true", workdir=str(project))
    assert (project / ".portal").stat().st_mode & 0o1000
    assert (project / ".portal").stat().st_mode & 0o777 == (project / "data").stat().st_mode & 0o777


def test_running_again_leaves_the_users_own_files_beside_an_uploaded_folders(ada, project):
    held = Path(RemotePath.from_ref(ada.post("/clusters/gpu/holding-folder/").json()["ref"])) / "data"
    held.mkdir()
    (held / "new").write_text("new ")
    first = ada.runs("cat data/new data/own", workdir=str(project), file_paths=[str(held)])
    (project / "data/own").write_text("edited")
    assert ada.reads(ada.waits_for(SubmitForm.to_run_again(ada, first).submit())) == "new edited"


def test_a_job_that_waits_for_another_does_not_keep_that_ones_input_out(ada, project):
    ada.runs("true", files=[upload("in", "1")], workdir=str(project))
    second = ada.submits("true", files=[upload("in", "22")], workdir=str(project))
    assert ada.reads(ada.runs("cat in", after=[second["id"]], workdir=str(project))) == "22"
