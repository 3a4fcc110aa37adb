"""A file that is replaced changes in its content alone."""

import io
import os
import shutil

import pytest

from tests.filebrowser.conftest import DATA
from tests.filebrowser.test_uploads import begin, put_tar, tar_of
from tests.filebrowser.ways import UPLOADS, acl_of, by_put, by_tar, by_tus, mode_of, set_acl
from tests.support import lab

pytestmark = pytest.mark.full


def by_copy(files, name, data):
    files.make({f"from/{name}": data.decode()})
    assert files.operate("copy", f"from/{name.partition('/')[0]}", to="", clash="replace")["explanation"] == ""
    shutil.rmtree(files.folder / "from")


def each_in_a_new_folder(files, ways):
    """Signing in again for each would take longer than the test."""
    top = files.folder
    for way in ways:
        files.folder = top / way.__name__
        files.folder.mkdir()
        shutil.chown(files.folder, top.owner(), top.group())
        yield way


def test_a_replaced_file_keeps_its_acl_attributes_and_hard_links(bob):
    for write in each_in_a_new_folder(bob, [*UPLOADS, by_copy]):
        bob.make({"plain": "old", "in/plain": "old", "linked": "old", "in/linked": "older and longer"})
        for name in ("plain", "in/plain", "linked", "in/linked"):
            file = bob.folder / name
            file.chmod(0o600)
            set_acl(file, f"user:{lab.ALICE}:rw")
            os.setxattr(file, "user.origin", b"lab")
            if "linked" in name:
                os.link(file, f"{file}-too")
            before, inode = acl_of(file), file.stat().st_ino
            write(bob, name, b"new text")
            assert (acl_of(file), os.getxattr(file, "user.origin")) == (before, b"lab"), file
            assert (file.stat().st_ino == inode) == ("linked" in name), file  # The others are swapped in one step.
        assert (len(bob.tree()), set(bob.tree().values())) == (6, {"new text"}), write


def test_a_colleagues_file_stays_theirs_and_a_private_one_gains_no_default_acl(bob):
    for upload in each_in_a_new_folder(bob, UPLOADS):
        bob.make({"theirs": "old", "private": "old"})
        theirs, private = bob.folder / "theirs", bob.folder / "private"
        shutil.chown(theirs, lab.ALICE, lab.ALICE)
        theirs.chmod(0o666)
        private.chmod(0o640)
        set_acl(bob.folder, f"default:user:{lab.ALICE}:rwx")
        for name in ("theirs", "private"):
            upload(bob, name, b"new")
        assert bob.tree() == {"theirs": "new", "private": "new"}, upload
        assert (theirs.owner(), theirs.group()) == (lab.ALICE, lab.ALICE), upload
        assert acl_of(private) == {"user::rw-", "group::r--", "other::---"}, upload


def test_a_linked_file_is_whole_after_a_cut_upload_and_after_a_full_disk(bob):
    with lab.small_disk(bob.folder):
        lab.run_as(lab.BOB, f"cd {bob.folder}; printf old >data; ln data too")
        cut = bob.put("data", DATA, "&overwrite=true", **{"wsgi.input": io.BytesIO(DATA[:5000])})
        full = bob.put("data", DATA[:700_000], "&overwrite=true")  # The draft fits, but not twice.
        assert (cut.json()["code"], full.json()["code"]) == ("incomplete", "no_space")
        assert lab.run_as(lab.BOB, f"cd {bob.folder}; ls -A; cat data too") == "data\ntoo\noldold"


def test_a_linked_file_can_be_saved_twice_even_in_a_folder_that_is_read_only(bob):
    bob.make({"notes": "one"})
    os.link(bob.folder / "notes", bob.folder / "too")
    bob.folder.chmod(0o555)
    opened = bob.api("content/", "notes")
    assert opened.getvalue() == b"one"
    saved = bob.put("notes", b"two", "&overwrite=true", HTTP_IF_MATCH=opened["ETag"])
    assert bob.put("notes", b"", "&overwrite=true", HTTP_IF_MATCH=saved["ETag"]).status_code == 201
    assert bob.tree() == {"notes": "", "too": ""}


@pytest.mark.parametrize("target", ["data set", "nowhere"])
@pytest.mark.parametrize("upload", UPLOADS)
def test_an_upload_replaces_a_link_and_never_its_file(local, upload, target):
    local.make({"data set": "precious"})
    (local.folder / "link").symlink_to(target)
    upload(local, "link", b"new")
    assert (local.tree(), mode_of(local.folder / "link")) == ({"data set": "precious", "link": "new"}, 0o644)


@pytest.mark.parametrize(("options", "headers"), [("&follow_link=true", {}), ("", {"HTTP_IF_MATCH": "*"})])
def test_saving_what_was_read_through_a_link_writes_to_its_file(local, options, headers):
    local.make({"real": "old"})
    (local.folder / "link").symlink_to("real")
    local.put("link", b"new", f"&overwrite=true{options}", **headers)
    assert local.tree() == {"real": "new"}
    assert local.put("missing", b"new", HTTP_IF_MATCH="*").status_code == 412


def test_every_upload_takes_a_link_to_a_folder_for_that_folder(bob):
    bob.make({"disk/.keep": ""})
    (bob.folder / "data").symlink_to("disk")
    with lab.small_disk(bob.folder / "disk"):
        for upload in (by_put, by_tus, by_tar):
            assert upload(bob, f"data/{upload.__name__}", b"1").status_code < 300
            assert upload(bob, "data", b"1").status_code in (400, 409)
        assert put_tar(bob, tar_of({"data/by_put": "2"}), "&overwrite=true").status_code == 201
        assert lab.run_as(lab.BOB, f"cd {bob.folder}/disk; ls -A; cat *") == "by_put\nby_tar\nby_tus\n211"
    assert bob.names() == ["data", "disk"]


def test_the_part_of_a_private_file_is_private_under_a_default_acl(local):
    (local.folder / "private").touch(0o600)
    set_acl(local.folder, "default:other:r")
    begin(local, "private", 9, "&overwrite=true")
    assert [mode_of(path) for path in local.folder.iterdir()] == [0o600, 0o600]
