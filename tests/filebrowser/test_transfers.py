import io
import os

import pytest

from clusters import access
from clusters.transport.sessions import MAX_LASTING_STREAMS
from tests.filebrowser.conftest import DATA


def test_upload_comes_back_the_same_and_replaces_only_when_told(files):
    assert files.put("data", DATA).status_code == 201
    (files.folder / "data").chmod(0o750)
    assert files.put("data", DATA[::-1]).status_code == 409
    assert files.api("content/", "data").getvalue() == DATA
    for flag in ("true", "True"):
        assert files.put("data", b"", f"&overwrite={flag}").status_code == 201
    assert files.page("download/", "data").getvalue() == b""
    assert (files.names(), (files.folder / "data").stat().st_mode & 0o777) == (["data"], 0o750)


def test_upload_that_is_cut_short_leaves_nothing_and_spares_the_old_file(files):
    files.put("old", b"kept")
    for name in ("new", "old"):
        answer = files.put(name, DATA, "&overwrite=true", **{"wsgi.input": io.BytesIO(DATA[:500_000])})
        assert (answer.status_code, answer.json()["code"]) == (400, "incomplete")
    assert (files.names(), (files.folder / "old").read_bytes()) == (["old"], b"kept")


def test_private_file_stays_private_while_it_is_replaced(local):
    (local.folder / "private").touch(0o600)
    modes = set()

    class Watching(io.BytesIO):
        def read(self, size):
            modes.update(path.stat().st_mode & 0o777 for path in local.folder.glob(".*") if self.tell() < 2**21)
            return super().read(size)

    assert local.put("private", DATA, "&overwrite=true", **{"wsgi.input": Watching(DATA)}).status_code == 201
    assert modes == {0o600}


def test_upload_that_cannot_be_written_says_why(local, settings):
    settings.MAX_UPLOAD_BYTES = len(DATA)
    assert local.put("no/folder", DATA).status_code == 404
    assert local.put("", DATA, "&overwrite=true").json()["code"] == "not_a_file"
    assert local.put("x" * 300, DATA).json()["code"] == "name_too_long"
    assert local.put("big", DATA + b"!").status_code == 413
    assert local.put("chunked", b"x", HTTP_TRANSFER_ENCODING="chunked").status_code == 411
    assert local.names() == []


@pytest.mark.parametrize(
    ("wanted", "status", "content_range", "content"),
    [
        ("2-4", 206, "bytes 2-4/10", b"234"),
        ("08-", 206, "bytes 8-9/10", b"89"),
        ("8-99", 206, "bytes 8-9/10", b"89"),
        ("-3", 206, "bytes 7-9/10", b"789"),
        ("-99", 206, "bytes 0-9/10", b"0123456789"),
        ("10-", 416, "bytes */10", b""),
        ("-0", 416, "bytes */10", b""),
        ("4-2", 200, None, b"0123456789"),
        ("0-1,3-4", 200, None, b"0123456789"),
    ],
)
def test_range_gives_those_bytes(local, wanted, status, content_range, content):
    (local.folder / "digits").write_text("0123456789")
    answer = local.api("content/", "digits", Range=f"bytes={wanted}")
    assert (answer.status_code, answer.get("Content-Range"), answer.getvalue()) == (status, content_range, content)


def test_resumed_download_starts_again_if_the_file_has_changed(local):
    (local.folder / "log").write_text("abcd")
    first = local.api("content/", "log")
    resume = {"Range": "bytes=2-", "If-Range": first["ETag"]}
    assert (first.getvalue(), local.api("content/", "log", **resume).getvalue()) == (b"abcd", b"cd")
    (local.folder / "log").write_text("other")
    assert local.api("content/", "log", **resume).getvalue() == b"other"


def test_only_ordinary_files_are_read(local):
    os.mkfifo(local.folder / "pipe")
    (local.folder / "dangling").symlink_to("nowhere")
    (local.folder / "loop").symlink_to("loop")
    for name, code in {"pipe": "not_a_file", "": "not_a_file", "dangling": "not_found", "loop": "link_loop"}.items():
        assert local.api("content/", name).json()["code"] == local.page("preview/", name)["X-Problem"] == code


@pytest.mark.parametrize("name", ["page.html", "drawing.svg", 'a"\r\nb.txt'])
def test_download_can_never_run_in_the_portals_origin(local, name):
    (local.folder / name).write_text("<script>1</script>")
    for answer in (local.api("content/", name), local.page("download/", name), local.page("zip/")):
        assert answer["Content-Disposition"].startswith("attachment; filename")
        assert answer["Content-Security-Policy"].startswith("sandbox;")
        assert answer["X-Content-Type-Options"] == "nosniff"
        assert b"<script>" in answer.getvalue()
    assert "<script>1" not in local.page("preview/", name).text
    htmx = {"HX-Request": "true"}
    assert local.page("download/", name, **htmx).status_code == local.page("zip/", **htmx).status_code == 400


def test_saving_is_refused_if_the_file_has_changed_however_slightly(local):
    local.put("notes", b"one")
    opened = local.api("content/", "notes")
    assert opened.getvalue() == b"one"
    saved = local.put("notes", b"two", "&overwrite=true", HTTP_IF_MATCH=opened["ETag"])
    assert local.put("notes", b"six", "&overwrite=true", HTTP_IF_MATCH=saved["ETag"]).status_code == 201
    stale = local.put("notes", b"ten", "&overwrite=true", HTTP_IF_MATCH=saved["ETag"])
    assert (stale.status_code, local.tree()) == (412, {"notes": "six"})


def test_transfers_leave_the_connection_for_commands_free(bob):
    bob.put("data", DATA)
    downloads = [bob.api("content/", "data") for _ in range(MAX_LASTING_STREAMS)]
    with access.connect(bob.researcher.registration) as connection:
        assert connection.send("echo free", (), timeout=120).text == "free\n"
    assert {download.getvalue() for download in downloads} == {DATA}
