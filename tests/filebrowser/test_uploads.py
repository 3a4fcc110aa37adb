"""Resumable uploads by tus, and many files in one tar."""

import base64
import io
import tarfile
from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import AuditEntry
from filebrowser import tasks
from filebrowser.models import Transfer
from tests.filebrowser.conftest import DATA
from tests.support import lab


def begin(files, name, size, options="", **headers):
    url = f"/api/v1/clusters/gpu/files/uploads/{files.query(name)}{options}"
    return files.researcher.post(url, headers={"Tus-Resumable": "1.0.0", "Upload-Length": str(size), **headers})


def patch(files, url, offset, data, **environ):
    headers = {"Upload-Offset": str(offset)}
    return files.researcher.patch(url, data, "application/offset+octet-stream", headers=headers, **environ)


def offset_of(files, url):
    return int(files.researcher.head(url)["Upload-Offset"])


def tar_of(contents):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, text in contents.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


def put_tar(files, data, options="", **environ):
    return files.researcher.put(f"/api/v1/clusters/gpu/files/archive/{files.query('')}{options}", data, **environ)


def test_an_upload_that_is_cut_goes_on_from_what_arrived_and_is_named_only_when_whole(files, settings):
    url = begin(files, "new/data", len(DATA))["Location"]
    patch(files, url, 0, DATA, **{"wsgi.input": io.BytesIO(DATA[:500_000])})
    assert offset_of(files, url) == 500_000
    assert not (files.folder / "new/data").exists()
    assert not list(settings.UPLOAD_DIR.glob(f"*{Transfer.objects.get().pk.hex}*"))
    assert patch(files, url, 0, DATA).json()["code"] == "wrong_offset"
    assert patch(files, url, 500_000, DATA).status_code == 413
    assert patch(files, url, 500_000, DATA[500_000:])["Upload-Offset"] == str(len(DATA))
    assert (list(files.tree()), (files.folder / "new/data").read_bytes()) == (["new/data"], DATA)
    assert offset_of(files, url) == len(DATA)
    assert AuditEntry.objects.filter(action="uploaded").count() == 1


def test_an_upload_is_known_to_be_whole_even_if_the_portal_died_before_noting_it(local):
    url = begin(local, "data", 3)["Location"]
    patch(local, url, 0, b"abc")
    Transfer.objects.update(is_complete=False)
    assert offset_of(local, url) == 3


def test_an_upload_replaces_only_when_told_and_keeps_the_mode(local):
    late = begin(local, "data", 4)["Location"]
    local.make({"data": "old"})
    (local.folder / "data").chmod(0o750)
    assert patch(local, late, 0, b"late").status_code == begin(local, "data", 3).status_code == 409
    assert (
        patch(local, f"{late}?overwrite=true", 4, b"", CONTENT_TYPE="application/offset+octet-stream").status_code
        == 204
    )
    assert local.tree() == {"data": "late"}
    patch(local, begin(local, "data", 3, "&overwrite=true")["Location"], 0, b"new")
    assert (local.tree(), (local.folder / "data").stat().st_mode & 0o777) == ({"data": "new"}, 0o750)


def test_a_tus_client_may_name_the_file_in_its_metadata(local):
    def named(name):
        return begin(local, "", 0, **{"Upload-Metadata": f"is_public,filename {base64.b64encode(name).decode()}"})

    assert (named(b"caf\xe9").status_code, named(b"../out").status_code) == (201, 400)
    assert local.names() == ["caf\udce9"]
    assert "termination" in local.researcher.options("/api/v1/clusters/gpu/files/uploads/")["Tus-Extension"]
    assert begin(local, "x", 1, **{"Tus-Resumable": "0.2.2"}).status_code == 412


def test_head_gives_the_metadata_back_as_it_came(local):
    metadata = "filename ZGF0YQ==,is_confidential"
    url = begin(local, "", 3, **{"Upload-Metadata": metadata})["Location"]
    assert local.researcher.head(url)["Upload-Metadata"] == metadata
    assert "Upload-Metadata" not in local.researcher.head(begin(local, "other", 3)["Location"])
    for bad in ("a YQ==,a Yg==", "a YQ==,,b", "a\nb YQ=="):
        assert begin(local, "bad", 3, **{"Upload-Metadata": bad}).json()["code"] == "bad_header"


def test_a_post_may_stand_for_any_method_and_is_not_held_to_a_forms_size(local, settings):
    def post_as(method, url, data=b"", **headers):
        headers["X-HTTP-Method-Override"] = method
        return local.researcher.generic("POST", url, data, "application/offset+octet-stream", headers=headers)

    url, other = begin(local, "data", 3)["Location"], begin(local, "other", 3)["Location"]
    settings.MAX_JOB_UPLOAD_BYTES = 2
    assert post_as("HEAD", url)["Upload-Offset"] == "0"
    assert post_as("PATCH", url, b"abc", **{"Upload-Offset": "0"})["Upload-Offset"] == "3"
    assert (post_as("DELETE", other).status_code, local.tree()) == (204, {"data": "abc"})


def test_a_get_that_stands_for_a_change_needs_the_csrf_token(local):
    url = begin(local, "data", 3)["Location"]
    local.researcher.handler.enforce_csrf_checks = True
    assert local.researcher.get(url, headers={"X-HTTP-Method-Override": "DELETE"}).status_code == 403


def test_an_upload_that_was_begun_to_replace_can_be_told_not_to(local):
    local.make({"data": "old"})
    url = begin(local, "data", 3, "&overwrite=true")["Location"]
    assert (patch(local, f"{url}?overwrite=false", 0, b"new").status_code, local.tree()["data"]) == (409, "old")


def test_an_upload_over_the_limit_is_refused_before_a_byte_is_sent(local):
    answer = begin(local, "large", 100 * 2**30 + 1)
    assert (answer.status_code, local.names()) == (413, [])
    assert "100.0\xa0GB (PORTAL_MAX_UPLOAD_MB)" in answer.json()["detail"]


def test_an_upload_is_its_users_own_and_is_removed_a_week_after_its_last_byte(local, eve):
    url = begin(local, "data", 9)["Location"]
    assert eve.head(url).status_code == eve.delete(url).status_code == 404
    tasks.discard_lapsed_transfers()
    assert len(local.names()) == 1
    Transfer.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    tasks.discard_lapsed_transfers()
    assert (local.names(), local.researcher.head(url).status_code) == ([], 404)


@pytest.mark.parametrize(("options", "content"), [("", "old"), ("&overwrite=true", "new")])
def test_a_tar_is_merged_into_the_folder_and_replaced_files_keep_their_modes(local, options, content):
    local.make({"run/both": "old", "run/only-there": "old"})
    (local.folder / "run/both").chmod(0o700)
    answer = put_tar(local, tar_of({"run/both": "new", "run/deep/.er": "new", "-top\n": "new"}), options)
    assert answer.json() == {"entries": 3, "skipped": 0 if options else 1}
    assert local.tree() == {"run/both": content, "run/only-there": "old", "run/deep/.er": "new", "-top\n": "new"}
    assert (local.folder / "run/both").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("length", [1024, 1536 + 100])
def test_a_tar_that_is_cut_short_leaves_nothing(local, length):
    data = tar_of({"a": "1", "b": "2" * 2000})
    answer = put_tar(local, data, **{"wsgi.input": io.BytesIO(data[:length])})
    assert (answer.status_code, local.names()) == (400, [])


def test_a_tar_that_leads_out_has_too_much_or_meets_a_folder_is_refused(local, settings):
    local.make({"folder/kept": "1"})
    assert put_tar(local, tar_of({"../out": "x"})).json()["code"] == "unsafe_archive"
    assert put_tar(local, b"no tar" * 200).json()["code"] == "not_an_archive"
    assert put_tar(local, tar_of({"folder": "x"}), "&overwrite=true").json()["code"] == "file_and_folder"
    settings.MAX_ARCHIVE_ENTRIES = 1
    assert put_tar(local, tar_of({"a": "", "b": ""})).status_code == 413
    assert (local.tree(), (local.folder.parent / "out").exists()) == ({"folder/kept": "1"}, False)


def test_a_full_disk_is_said_to_be_so_and_can_be_cleared(bob):
    with lab.small_disk(bob.folder):
        assert bob.put("filler", bytes(2**20)).status_code == 201
        answers = [begin(bob, "more", 2**20), bob.put("more", DATA), put_tar(bob, tar_of({"more": "x" * 2**20}))]
        assert {(answer.status_code, answer.json()["detail"][:13]) for answer in answers} == {(507, "No space left")}
        assert "No space left" in bob.operate("copy", "filler", to="", clash="keep_both")["explanation"]
        assert bob.operate("delete", "filler")["state"] == "done"
        assert bob.api("").json()["count"] == 0
