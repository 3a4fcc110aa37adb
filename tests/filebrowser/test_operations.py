import io
import os
import random
import re
import struct
import subprocess
import tarfile
import threading
import time
import zipfile
import zlib
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from accounts.models import AuditEntry
from clusters import access
from clusters.transport.paths import RemotePath
from filebrowser import tasks
from filebrowser.changes import operations, running
from filebrowser.models import Operation
from filebrowser.problems import FileProblem
from tests.filebrowser.conftest import AWKWARD
from tests.support import lab, needs
from tests.support.waiting import until

NTFS_TIMES = struct.pack("<HH4xHH24x", 0x0A, 32, 1, 24)  # A zip's extra field, as 7-Zip writes it.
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


def test_an_archives_ending_counts_in_any_case(local):
    local.make({"a": ""})
    local.operate("compress", "a", to="ALL.TAR.GZ")
    assert (local.folder / "ALL.TAR.GZ").read_bytes().startswith(b"\x1f\x8b")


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


def test_an_archive_of_one_folder_does_not_nest_it(local):
    local.make({"run/a": "1"})
    local.operate("compress", "run", to="run.tgz")
    local.operate("delete", "run")
    assert local.operate("extract", "run.tgz")["results"][0]["path"] == f"{local.folder}/run"
    assert local.tree()["run/a"] == "1"
    assert local.start("extract", "run.tgz", to="run").status_code == 409


@pytest.mark.parametrize("kind", ["zip", "tar"])
@pytest.mark.parametrize("way", ["parent", "absolute", "link"])
@pytest.mark.full
def test_an_archive_cannot_write_outside_its_new_folder(local, kind, way):
    needs.zip_tools()
    outside = local.folder / "outside"
    outside.mkdir()
    name = {"parent": "../outside/x", "absolute": f"{outside}/x", "link": "link/x"}[way]
    if kind == "zip":
        with zipfile.ZipFile(local.folder / "bad.zip", "w") as archive:
            link = zipfile.ZipInfo("link")
            link.external_attr = 0o120777 << 16
            archive.writestr(link, str(outside))
            archive.writestr(name, "x")
    else:
        with tarfile.open(local.folder / "bad.tar", "w") as archive:
            link = tarfile.TarInfo("link")
            link.type, link.linkname = tarfile.SYMTYPE, str(outside)
            archive.addfile(link)
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    ended = local.operate("extract", f"bad.{kind}")
    assert list(outside.iterdir()) == []
    assert set(local.names()) == {"outside", f"bad.{kind}", *(["bad"] if ended["state"] == "done" else [])}


@pytest.mark.parametrize("name", ["all.zip", "all.tar.gz"])
@pytest.mark.full
def test_an_archive_over_a_limit_or_damaged_leaves_nothing(local, settings, name):
    needs.zip_tools()
    local.make({"a": random.Random(1).randbytes(5000).hex(), "b": ""})
    local.operate("compress", "a", "b", to=name)
    (local.folder / f"cut-{name}").write_bytes((local.folder / name).read_bytes()[:3000])
    assert "not a whole zip or tar" in local.operate("extract", f"cut-{name}")["explanation"]
    assert "not a whole zip or tar" in local.operate("extract", "a")["explanation"]
    settings.MAX_ARCHIVE_BYTES = 9999
    assert "PORTAL_MAX_ARCHIVE_MB" in local.operate("extract", name)["explanation"]
    settings.MAX_ARCHIVE_ENTRIES, settings.MAX_ARCHIVE_BYTES = 1, 2**20
    assert "PORTAL_MAX_ARCHIVE_ENTRIES" in local.operate("compress", "a", "b", to=f"2-{name}")["explanation"]
    assert local.names() == ["a", name, "b", f"cut-{name}"]


def zip_as_windows_does(path, names, encoding="utf-8", extra=lambda name: b""):
    """Older tools write names in the console's code page, and do not say so."""
    spelt = {name: name if encoding == "utf-8" else f"{n}".ljust(len(name), "x") for n, name in enumerate(names)}
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            entry = zipfile.ZipInfo(spelt[name], (2020, 2, 3, 12, 0, 0))
            entry.create_system, entry.extra = 0, extra(name)
            archive.writestr(entry, name, zipfile.ZIP_DEFLATED)
    for name in names:
        path.write_bytes(path.read_bytes().replace(spelt[name].encode(), name.encode(encoding)))


@pytest.mark.parametrize(("encoding", "has_times"), [("utf-8", False), ("cp850", False), ("cp850", True)])
@pytest.mark.parametrize("names", [["müller"], ["avó.txt", "avô.txt", "simulação\\b.txt"], ["plain\\b.txt"]])
@pytest.mark.full
def test_a_zip_from_windows_keeps_its_names_and_dates(local, names, encoding, has_times):
    needs.zip_tools()
    zip_as_windows_does(local.folder / "data.zip", names, encoding, lambda name: NTFS_TIMES if has_times else b"")
    assert local.operate("extract", "data.zip")["state"] == "done"
    made = {name: local.folder / "data" / name.replace("\\", "/") for name in names}
    assert {name: path.read_text() for name, path in made.items()} == {name: name for name in names}
    assert {time.gmtime(path.stat().st_mtime)[:2] for path in made.values()} == {(2020, 2)}


@pytest.mark.full
def test_a_zip_from_windows_that_also_spells_its_names_in_unicode_is_believed(local):
    def unicode_path(name):
        field = struct.pack("<BL", 1, zlib.crc32(name.encode("cp866"))) + name.encode()
        return NTFS_TIMES + struct.pack("<HH", 0x7075, len(field)) + field

    needs.zip_tools()
    zip_as_windows_does(local.folder / "data.zip", ["данные.txt", "C++ (ш).txt"], "cp866", unicode_path)
    local.operate("extract", "data.zip")
    assert set(local.tree()) == {"data.zip", "data/данные.txt", "data/C++ (ш).txt"}


@pytest.mark.parametrize(("name", "is_extracted"), [("müller", False), ("C++.txt", True)])
@pytest.mark.full
def test_without_python_a_zip_from_windows_is_refused_rather_than_garbled(local, monkeypatch, name, is_extracted):
    needs.zip_tools()
    work = running._work
    monkeypatch.setattr(running, "_work", lambda operation: "hash() { [[ $1 != python3 ]]; }\n" + work(operation))
    zip_as_windows_does(local.folder / "data.zip", [name])
    assert ("would spoil the accents" in local.operate("extract", "data.zip")["explanation"]) != is_extracted
    assert set(local.tree()) == {"data.zip", *[f"data/{name}"] * is_extracted}


@pytest.mark.full
def test_a_zip_from_windows_that_cannot_be_written_is_refused_with_the_cause(local):
    needs.zip_tools()
    zip_as_windows_does(local.folder / "data.zip", ["é" * 200])
    assert local.operate("extract", "data.zip")["explanation"].endswith("is too long.")
    assert local.names() == ["data.zip"]


@pytest.mark.full
def test_a_zip_from_windows_stays_in_its_folder_and_is_refused_when_damaged(local):
    needs.zip_tools()
    zip_as_windows_does(local.folder / "up.zip", ["..\\é", "/à"])
    local.operate("extract", "up.zip")
    assert set(local.tree()) == {"up.zip", "up/é", "up/à"}
    damaged = bytearray((local.folder / "up.zip").read_bytes())
    damaged[37] ^= 1  # In the first file's data.
    (local.folder / "bad.zip").write_bytes(damaged)
    assert "not a whole zip or tar" in local.operate("extract", "bad.zip")["explanation"]
    assert local.names() == ["bad.zip", "up", "up.zip"]


@pytest.mark.parametrize("cause", ["needs a password", "cannot read"])
@pytest.mark.full
def test_a_zip_of_which_only_a_part_can_be_read_is_refused_with_the_cause(local, cause):
    needs.zip_tools()
    local.make({"secret": "1"})
    with zipfile.ZipFile(local.folder / "part.zip", "w") as archive:
        archive.writestr("open", "1")
        if cause == "cannot read":
            archive.writestr("dense", "1", zipfile.ZIP_LZMA)
    if cause == "needs a password":
        subprocess.run(["zip", "-qP", "word", "part.zip", "secret"], cwd=local.folder, check=True)
    assert cause in local.operate("extract", "part.zip")["explanation"]
    assert local.names() == ["part.zip", "secret"]


@pytest.mark.full
def test_a_zip_from_unix_keeps_its_links_modes_and_times_but_not_setuid(local):
    needs.zip_tools()
    local.make({"run/shut/program": "1"})
    (local.folder / "run/link").symlink_to("shut/program")
    for name, mode in (("run/shut/program", 0o4750), ("run/shut", 0o700)):
        (local.folder / name).chmod(mode)
        os.utime(local.folder / name, (0, 1_700_000_001))
    subprocess.run(["zip", "-qry", "all.zip", "run"], cwd=local.folder, env=os.environ | {"TZ": "XXX-9"}, check=True)
    assert local.operate("extract", "all.zip")["entries_total"] == 4
    made = [(local.folder / "all/run" / name).stat() for name in ("shut/program", "shut")]
    assert [(each.st_mode & 0o7777, each.st_mtime) for each in made] == [(0o750, 1_700_000_001), (0o700, 1_700_000_001)]
    assert str((local.folder / "all/run/link").readlink()) == "shut/program"


@pytest.fixture
def slow(bob):
    """Compressing this takes minutes, and no space."""
    bob.make({"zeros": ""})
    os.truncate(bob.folder / "zeros", 2**37)
    started = bob.start("compress", "zeros", to="zeros.tar.gz").json()
    assert started["state"] == "waiting"

    def work():
        tasks.run_operations(bob.researcher.cluster.pk)
        connection.close()

    worker = threading.Thread(target=work)
    worker.start()
    yield f"operations/{started['id']}/"
    bob.post(f"operations/{started['id']}/cancel/")
    worker.join()


def test_a_long_operation_is_nice_shows_progress_holds_no_database_and_can_be_cancelled(bob, slow, monkeypatch):
    given_back = []
    monkeypatch.setattr(running, "give_back", lambda: given_back.append(True))
    assert until(lambda: bob.api(slow).json()["bytes_done"])
    with access.connect(bob.researcher.registration) as shell:
        own, *tars = shell.run("nice; ps -o nice=,args= -C tar").text.splitlines()
    assert [int(line.split()[0]) for line in tars if slow[11:19] in line][:1] == [min(int(own) + 10, 19)]
    until(lambda: len(given_back) > 1)
    bob.post(f"{slow}cancel/")
    until(lambda: bob.api(slow).json()["state"] == "cancelled")
    assert bob.names() == ["zeros"]


def test_an_operation_whose_connection_is_lost_stops_and_says_so(bob, slow):
    until(lambda: bob.api(slow).json()["bytes_done"])
    access.pool.close()
    assert "the connection was lost" in until(lambda: bob.api(slow).json()["explanation"])
    until(lambda: bob.names() == ["zeros"])


def test_operations_wait_for_the_clusters_cap_and_one_that_was_cut_off_is_not_repeated(local, settings, monkeypatch):
    monkeypatch.setattr(operations, "SMALL_ENTRIES", 0)
    settings.CLUSTER_FILE_OPERATIONS = 1
    local.make({"a": "", "b": "", "c": ""})
    first = Operation.objects.filter(pk=local.start("delete", "a").json()["id"])
    first.update(state="running", leased_until=timezone.now() + timedelta(minutes=1))
    local.post(f"operations/{local.start('delete', 'c').json()['id']}/cancel/")
    assert local.operate("delete", "b")["state"] == "waiting"
    first.update(leased_until=timezone.now())
    tasks.run_operations(local.researcher.cluster.pk)
    assert local.names() == ["a", "c"]
    assert "The portal stopped before it was finished" in local.page("operations/").text
