"""Making, renaming, copying, moving and deleting files, and changing their modes."""

import os
import re

import pytest

from accounts.models import AuditEntry
from clusters.transport.paths import RemotePath
from filebrowser.changes import operations, running
from filebrowser.problems import FileProblem
from tests.filebrowser.conftest import AWKWARD
from tests.support import lab, needs

MINE, THEIRS = {"run/a": "new", "run/b": "new"}, {"to/run/a": "old", "to/run/c": "old"}


def mode_of(path):
    return path.stat().st_mode & 0o777


def test_new_files_and_new_names_never_replace_anything(local):
    for name, kind in (("notes", "file"), ("run", "directory")):
        assert local.post("", path=local.refs(name)[0], type=kind).status_code == 201
        assert local.post("", path=local.refs(name)[0], type="file").status_code == 409
    for name, status in (("run", 409), ("a/b", 400), ("..", 400), ("x" * 256, 400), ("-n", 200), ("again", 404)):
        assert local.post("rename/", path=local.refs("notes")[0], name=name).status_code == status
    assert local.names() == ["-n", "run"]
    changes = AuditEntry.objects.filter(action="files_changed", username="ada").order_by("pk")
    assert [entry.values["change"] for entry in changes] == ["new_file", "new_directory", "rename"]


def test_awkward_names_go_through_every_operation(bob):
    needs.zip_tools()
    bob.make(dict.fromkeys(AWKWARD, "x") | {"copies/.keep": "", "moved/.keep": ""})
    steps = [
        bob.operate("chmod", *AWKWARD, mode="+x"),
        bob.operate("copy", *AWKWARD, to="copies"),
        bob.operate("compress", *AWKWARD, to="[all]?.tar.gz"),
        bob.operate("compress", *AWKWARD, to="[all]?.zip"),
        bob.operate("extract", "[all]?.tar.gz"),
        bob.operate("extract", "[all]?.zip"),
        bob.operate("move", *AWKWARD, to="moved"),
        bob.operate("delete", "copies/.keep", "moved/.keep", "[all]?.tar.gz", "[all]?.zip"),
    ]
    assert [(step["state"], step["explanation"]) for step in steps] == [("done", "")] * len(steps)
    folders = ("copies", "moved", "[all]?", "[all]?-2")
    assert bob.tree() == {f"{folder}/{name}": "x" for folder in folders for name in AWKWARD}
    assert all(mode_of(bob.folder / name) & 0o100 for name in bob.tree())


@pytest.mark.parametrize(
    ("action", "clash", "result"),
    [
        ("copy", "replace", MINE | THEIRS | {"to/run/a": "new", "to/run/b": "new"}),
        ("copy", "skip", MINE | THEIRS | {"to/run/b": "new"}),
        ("copy", "keep_both", MINE | THEIRS | {"to/run-2/a": "new", "to/run-2/b": "new"}),
        ("move", "replace", THEIRS | {"to/run/a": "new", "to/run/b": "new"}),
        ("move", "skip", MINE | THEIRS),
        ("move", "keep_both", THEIRS | {"to/run-2/a": "new", "to/run-2/b": "new"}),
    ],
)
def test_a_clash_is_asked_about_and_settled_as_told(local, action, clash, result):
    local.make(MINE | THEIRS)
    assert local.start(action, "run", to="to").status_code == 409
    assert local.operate(action, "run", to="to", clash=clash)["state"] == "done"
    assert local.tree() == result
    assert (local.folder / "run").exists() == ("run/a" in result)


def test_keeping_both_numbers_the_name_before_its_extension(local):
    local.make(dict.fromkeys(["a.tar.gz", "a-2.tar.gz", ".bashrc", "o.12"], ""))
    taken = local.post("clashes/", path=local.refs("")[0], names=["a.tar.gz", ".bashrc", "o.12", "free"]).json()
    assert [each["free_name"] for each in taken] == ["a-3.tar.gz", ".bashrc-2", "o.12-2"]


def test_what_would_destroy_its_own_source_is_refused(local):
    local.make({"run/deep/a": "1", "other/run/x": ""})
    (local.folder / "disguise").symlink_to("run/deep")
    for action, to, code in (
        ("copy", "disguise", "into_itself"),
        ("move", "run", "into_itself"),
        ("move", "", "same_folder"),
    ):
        assert local.start(action, "run", to=to, clash="replace").json()["code"] == code
    assert local.start("compress", "run", to="run/self.zip").json()["code"] == "into_itself"
    assert local.start("move", "run", "other/run", to="other").json()["code"] == "same_name"
    assert local.post("operations/", action="delete", paths=["~"]).json()["code"] == "home"
    assert local.start("delete", "run/..").json()["code"] == "bad_name"
    assert local.tree() == {"run/deep/a": "1", "other/run/x": ""}


@pytest.mark.full
def test_links_and_pipes_are_copied_as_they_are_and_never_followed(local):
    needs.zip_tools()
    local.make({"outside/precious": "1", "run/file": ""})
    (local.folder / "run/link").symlink_to("../outside")
    (local.folder / "link").symlink_to("outside")
    os.mkfifo(local.folder / "run/pipe")
    assert local.operate("copy", "run", to="", clash="keep_both")["state"] == "done"
    assert (local.folder / "run-2/link").is_symlink() and (local.folder / "run-2/pipe").is_fifo()
    for name in ("run.zip", "run.tar"):
        assert local.operate("compress", "run", to=name)["state"] == "done"
    local.operate("chmod", "run", "link", mode="640", recursive=True)
    assert [mode_of(local.folder / name) for name in ("run", "run/file", "outside/precious")] == [0o750, 0o640, 0o644]
    local.operate("delete", "run", "run-2", "link", "run.zip", "run.tar")
    assert (local.names(), local.tree()) == (["outside"], {"outside/precious": "1"})


def test_a_move_to_another_disk_removes_its_source_only_once_all_has_arrived(bob):
    bob.make({"small/a": "1", "large/a": "1", "large/b": "x" * 2**21, "disk/.keep": ""})
    with lab.small_disk(bob.folder / "disk"):
        assert bob.operate("move", "small", to="disk")["state"] == "done"
        assert bob.operate("move", "large", to="disk")["explanation"].startswith("No space left")
        assert [row["name"] for row in bob.api("", "disk").json()["results"]] == ["small"]
    assert set(bob.tree()) == {"large/a", "large/b", "disk/.keep"}


def test_a_move_to_another_disk_keeps_what_it_could_not_place_and_what_is_written_meanwhile(bob, monkeypatch):
    monkeypatch.setattr(operations, "SMALL_ENTRIES", 0)
    bob.make({"one/out": "1", "two/out": "2", "live/old": "", "live/log": "", "disk/.keep": ""})
    with lab.small_disk(bob.folder / "disk"):
        bob.start("move", "one/out", to="disk")
        assert "exists already" in bob.operate("move", "two/out", to="disk")["explanation"]
        work = running._work
        job = f'cp() {{ command cp "$@"; echo more | tee {bob.folder}/live/new >>{bob.folder}/live/log; }}\n'
        monkeypatch.setattr(running, "_work", lambda operation: job + work(operation))
        assert f"is still in {bob.folder}/live" in bob.operate("move", "live", to="disk")["explanation"]
        assert bob.api("", "disk/live").json()["count"] == 2
    assert bob.tree() == {"two/out": "2", "live/log": "more\n", "live/new": "more\n", "disk/.keep": ""}


def test_a_folder_is_not_merged_with_one_that_it_is_in(local):
    local.make({"x/x/f": "middle", "x/x/x/f": "deep"})
    assert local.start("move", "x/x", to="", clash="replace").json()["code"] == "into_itself"


def test_a_read_only_folder_can_be_copied_into_one_that_is_there(bob):
    bob.make({"data/deep/a": "1", "to/data/b": "2"})
    bob.operate("chmod", "data", mode="a-w", recursive=True)
    assert bob.operate("copy", "data", to="to", clash="skip")["explanation"] == ""
    assert bob.tree()["to/data/deep/a"] == "1"


def test_a_trees_folders_take_the_group_bit_and_its_files_do_not(local):
    local.make({"shared/deep/a": ""})
    local.operate("chmod", "shared", mode="2775", recursive=True)
    assert [(local.folder / name).stat().st_mode & 0o7777 for name in ("shared/deep", "shared/deep/a")] == [
        0o2775,
        0o664,
    ]


@pytest.mark.parametrize("name", [" a\nb", "caf\udce9"])
def test_renaming_in_the_page_keeps_what_cannot_be_typed(local, name):
    local.make({name: ""})
    form = {"paths": local.refs(name)}
    shown = re.search(r'name="name"\s+value="([^"]*)"', local.researcher.post("/files/gpu/rename/", form).text)[1]
    local.researcher.post("/files/gpu/rename/", form | {"confirmed": "", "name": f"{shown}.txt"})
    assert local.names() == [f"{name}.txt"]


@pytest.mark.full
def test_a_failure_names_the_file_and_the_cause(bob):
    needs.zip_tools()
    bob.make({"run/shut": "1", "to/.keep": ""})
    (bob.folder / "run/shut").chmod(0)
    assert bob.operate("copy", "run", to="to")["explanation"] == f"Permission denied: {bob.folder}/run/shut."
    for name in ("x.zip", "x.tar.gz"):
        assert bob.operate("compress", "run", to=name)["explanation"].startswith("Permission denied")
    assert "run/shut" in bob.operate("compress", "run", to="x.tgz")["explanation"]
    (bob.folder / "to").chmod(0o555)
    assert (
        bob.operate("delete", "to")["explanation"]
        == f"Permission denied: {bob.folder}/to/.keep. The rest may have been done."
    )
    assert bob.names() == ["run", "to"]
    # No disk here has quotas, so these are the C library's words for it.
    said = "cp: error writing '/home/x': Disk quota exceeded"
    assert FileProblem(RemotePath("/home"), said).message == "Disk quota exceeded at /home."
