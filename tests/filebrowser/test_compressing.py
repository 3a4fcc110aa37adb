"""Making archives on the cluster, and extracting them there."""

import io
import os
import random
import struct
import subprocess
import tarfile
import time
import zipfile
import zlib

import pytest

from filebrowser.changes import running
from tests.support import needs

NTFS_TIMES = struct.pack("<HH4xHH24x", 0x0A, 32, 1, 24)  # A zip's extra field, as 7-Zip writes it.


def test_an_archives_ending_counts_in_any_case(local):
    local.make({"a": ""})
    local.operate("compress", "a", to="ALL.TAR.GZ")
    assert (local.folder / "ALL.TAR.GZ").read_bytes().startswith(b"\x1f\x8b")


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
