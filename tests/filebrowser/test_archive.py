import io
import os
import random
import subprocess
import zipfile

import pytest

from filebrowser.transfer import zip_stream
from tests.filebrowser.conftest import DATA
from tests.filebrowser.test_uploads import begin
from tests.support import needs


def unzipped(answer):
    with zipfile.ZipFile(io.BytesIO(answer.getvalue())) as archive:
        return {entry.filename: archive.read(entry) for entry in archive.infolist()}


def test_zip_holds_the_tree_and_lists_what_it_left_out(files):
    (files.folder / "run/empty").mkdir(parents=True)
    (files.folder / "run/ação 1").write_bytes(DATA)
    os.utime(files.folder / "run/ação 1", (0, 0))
    (files.folder / "run/link").symlink_to("..")
    os.mkfifo(files.folder / "run/pipe")
    entries = unzipped(files.api("archive/", "run"))
    left_out = sorted(entries.pop("run-left-out.txt").splitlines())
    assert left_out == [b"run/link: a link", b"run/pipe: not an ordinary file"]
    assert entries == {"run/": b"", "run/empty/": b"", "run/ação 1": DATA}
    assert files.api("archive/", "missing").status_code == 404


def test_zip_keeps_apart_names_that_are_not_utf_8(local):
    for name in ("caf\udce9", "caf\udce8"):
        (local.folder / name).write_bytes(os.fsencode(name))
    assert sorted(unzipped(local.page("zip/")).values()) == [b"", b"caf\xe8", b"caf\xe9"]


def test_zip_of_a_parent_folder_unpacks_where_it_is_put(local):
    (local.folder / "inner").mkdir()
    assert not any(".." in name for name in unzipped(local.page("zip/", "inner/..")))


def test_zip_of_a_selection_holds_only_that(local):
    local.make({"a/deep/one": "1", "a/other": "", "-b [x]\\n": "2", "c": "", "long" * 60 + "/" + "é" * 100: "3"})
    chosen = local.refs("a/deep", "a/deep/one", "-b [x]\\n", "long" * 60)
    files = {"work/a/deep/one": b"1", "work/-b [x]\\n": b"2", f"work/{'long' * 60}/{'é' * 100}": b"3"}
    for answer in (local.post("archive/", paths=chosen), local.researcher.post("/files/gpu/zip/", {"paths": chosen})):
        assert {name: data for name, data in unzipped(answer).items() if not name.endswith("/")} == files
    assert local.post("archive/", paths=local.refs("c", "gone")).status_code == 404


def test_zip_of_one_selected_folder_is_named_after_it(local):
    local.make({"run/a": "1"})
    chosen = local.refs("run")
    for answer in (local.post("archive/", paths=chosen), local.researcher.post("/files/gpu/zip/", {"paths": chosen})):
        assert answer["Content-Disposition"] == 'attachment; filename="run.zip"'
        assert unzipped(answer) == {"run/": b"", "run/a": b"1"}


@pytest.mark.full
def test_the_parts_of_unfinished_work_go_into_no_archive_and_no_copy(local):
    needs.zip_tools()
    local.make({"run/.hpcportal-notes": "1", f"run/.hpcportal-{'0a' * 16}.0/half": ""})
    begin(local, "run/large", 9)
    assert set(unzipped(local.api("archive/", "run"))) == {"run/", "run/.hpcportal-notes"}
    for name in ("a.zip", "b.tar"):
        local.operate("compress", "run", to=name)
        local.operate("extract", name)
    local.operate("copy", "run", to="", clash="keep_both")
    for made in ("a/run", "b/run", "run-2"):
        assert [path.name for path in (local.folder / made).iterdir()] == [".hpcportal-notes"]


def test_zip_says_which_files_could_not_be_read(bob):
    bob.make({"open": "1", "shut": "2"})
    (bob.folder / "shut").chmod(0)
    entries = unzipped(bob.api("archive/"))
    assert b"shut: Warning: Cannot open: Permission denied" in entries[f"{bob.folder.name}-left-out.txt"]
    assert entries[f"{bob.folder.name}/open"] == b"1"


@pytest.mark.parametrize(("limit", "setting"), [("MAX_ARCHIVE_ENTRIES", "ENTRIES"), ("MAX_ARCHIVE_BYTES", "MB")])
def test_zip_over_a_limit_is_refused_before_it_starts_and_names_the_setting(local, settings, limit, setting):
    local.make({"a": "123", "b": "456"})
    setattr(settings, limit, 2)
    answer = local.api("archive/")
    assert (answer.status_code, f"PORTAL_MAX_ARCHIVE_{setting}" in answer.text) == (413, True)


@pytest.mark.full
def test_unzip_restores_modes_and_times(local, tmp_path):
    needs.zip_tools()
    local.make({"run.sh": "#!/bin/sh"})
    (local.folder / "run.sh").chmod(0o750)
    os.utime(local.folder / "run.sh", (0, 1_700_000_001))
    (tmp_path / "all.zip").write_bytes(local.api("archive/").getvalue())
    subprocess.run(["unzip", "-q", "all.zip"], cwd=tmp_path, check=True)
    restored = (tmp_path / "work/run.sh").stat()
    assert (restored.st_mode & 0o777, restored.st_mtime) == (0o750, 1_700_000_001)


@pytest.mark.full
def test_zip_goes_past_4_gib_and_65535_entries(tmp_path):
    needs.zip_tools()
    zeros, tail = memoryview(bytes(zip_stream.CHUNK)), random.Random(1).randbytes(10)
    archive, file = zip_stream.ZipStream(), tmp_path / "large.zip"
    entries = [
        (b"large", [zeros] * (2**32 // len(zeros) + 1)),
        *((b"%d" % n, []) for n in range(2**16)),
        (b"last", [memoryview(tail)]),
    ]
    with file.open("wb") as sparse:
        for name, parts in entries:
            for chunk in archive.add(name, 0o100644, 0, sum(map(len, parts)), parts):
                sparse.seek(len(chunk), os.SEEK_CUR) if chunk == zeros.obj else sparse.write(chunk)
        sparse.writelines(archive.finish())
    with zipfile.ZipFile(file) as read:
        assert (len(read.infolist()), read.getinfo("large").file_size) == (2**16 + 2, 2**32 + len(zeros))
        assert read.read("last") == tail
    assert subprocess.run(["unzip", "-p", file, "last"], capture_output=True, check=True).stdout == tail
