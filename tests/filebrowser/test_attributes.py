"""Times and modes that an upload brings along, and the facts of one entry."""

import pytest

from tests.filebrowser.test_uploads import begin, patch, put_tar, tar_of


def by_put(files, data, options):
    return files.put("data", data, options)


def by_tus(files, data, options):
    begun = begin(files, "data", len(data), options)
    return patch(files, begun["Location"], 0, data) if begun.status_code == 201 and data else begun


@pytest.mark.parametrize("data", [b"", b"abc"])
@pytest.mark.parametrize("upload", [by_put, by_tus])
def test_a_new_file_takes_the_time_and_mode_and_a_replaced_one_only_the_time(local, upload, data):
    def facts():
        status = (local.folder / "data").stat()
        return status.st_mtime, status.st_mode & 0o777

    upload(local, data, "&modified=1700000000.25&mode=700")
    assert facts() == (1_700_000_000.25, 0o700)
    upload(local, data, "&modified=1600000000&mode=644&overwrite=true")
    assert facts() == (1_600_000_000, 0o700)
    upload(local, data, "&overwrite=true")
    assert facts()[0] >= (local.folder.parent / ".bash_profile").stat().st_mtime


def test_the_umask_limits_the_mode_and_the_etag_is_that_of_the_dated_file(bob):
    answer = bob.put("data", b"abc", "&modified=1700000000&mode=777")
    assert (bob.folder / "data").stat().st_mode & 0o707 == 0o705
    assert answer["ETag"] == bob.api("content/", "data")["ETag"]


@pytest.mark.parametrize("options", ["&modified=yesterday", "&modified=-1", "&mode=4755", "&mode=u%2Bs"])
@pytest.mark.parametrize("upload", [by_put, by_tus])
def test_a_bad_time_or_mode_is_refused(local, upload, options):
    assert (upload(local, b"abc", options).status_code, local.names()) == (400, [])


def test_a_tars_times_are_kept_only_on_request(local):
    put_tar(local, tar_of({"arrived": "a"}))
    put_tar(local, tar_of({"kept": "a"}), "&keep_times=true")
    assert (local.folder / "arrived").stat().st_mtime >= (local.folder.parent / ".bash_profile").stat().st_mtime
    assert (local.folder / "kept").stat().st_mtime == 0


def test_an_entry_is_as_in_its_folders_listing_and_a_link_is_followed(local):
    local.make({"caf\udce9": "text"})
    assert [local.api("entry/", "caf\udce9").json()] == local.api("").json()["results"]
    (local.folder / "link").symlink_to(".")
    assert local.api("entry/", "link").json()["type"] == "directory"
    assert local.api("entry/", "missing").json()["code"] == "not_found"
