"""The file manager in Chromium, against the lab's sshd, as the user of tcsh."""

import hashlib
import os
import random
import shutil
import zipfile
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.filebrowser.conftest import AWKWARD
from tests.support import lab
from tests.support.browsing import drop, register, submit, upload
from tests.support.waiting import until

START = b"\x7fELF".ljust(1000)


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def row(page, path):
    return page.locator(f"tr[data-ref='{quote(bytes(path), safe='')}']")


def from_menu(page, path, action):
    row(page, path).get_by_role("button", name="Actions").click()
    page.locator("#row-menu").get_by_text(action, exact=True).click()


def confirm(page, button):
    page.get_by_role("dialog").get_by_role("button", name=button).click()
    expect(page.get_by_role("dialog")).to_be_hidden()


def go_to(page, portal, folder):
    page.goto(f"{portal.url}/files/")
    page.get_by_label("Go to path").fill(str(folder))
    page.keyboard.press("Enter")
    expect(page.locator(".trail [aria-current]")).to_have_text(folder.name)


@pytest.fixture
def folder(page, portal, stage_root):
    folder = lab.new_folder(lab.BOB)
    register(page, portal, lab.BOB)
    yield folder
    shutil.rmtree(folder)


def test_a_researchers_day_with_files(page, portal, folder, tmp_path):
    """One story, since a portal and a browser are slow to start."""
    go_to(page, portal, folder)
    drops_a_folder_and_settles_clashes_once(page, folder, tmp_path / "study")
    resumes_an_upload_after_the_portal_was_killed(page, portal, folder, tmp_path / "large.bin")
    edits_without_touching_other_bytes(page, portal, folder)
    works_with_awkward_names(page, portal, folder)


def drops_a_folder_and_settles_clashes_once(page, folder, study):
    (study / "empty").mkdir(parents=True)
    (study / ("long" * 30)).mkdir()
    for number in range(120):  # A browser lists a dropped folder a hundred at a time.
        (study / ("long" * 30) / f"ação #{number}.dat").write_text(str(number))
    (study / "mesh").write_bytes(random.Random(1).randbytes(2**21))
    drop(page, page.get_by_role("heading", name="Files"), study)
    expect(page.get_by_role("link", name="study")).to_be_visible()
    assert (contents(folder / "study"), (folder / "study/empty").is_dir()) == (contents(study), True)

    first = contents(study)
    (study / "mesh").write_bytes(bytes(2**21))
    (study / "added").touch()
    results = {"Skip": ("study", contents(study) | first), "Keep both": ("study-2", contents(study))}
    for answer, (name, expected) in (results | {"Replace": ("study", contents(study))}).items():
        drop(page, page.get_by_role("heading", name="Files"), study)
        confirm(page, answer)
        expect(page.locator("#tray li")).to_contain_text("121 were there already" if answer == "Skip" else "Uploaded")
        assert contents(folder / name) == expected

    page.get_by_label("Select all on this page").check()
    with page.expect_download() as download:
        page.locator("#selected").get_by_text("Download as zip").click()
    assert f"{folder.name}/study-2/added" in zipfile.ZipFile(download.value.path()).namelist()
    page.locator("#selected").get_by_text("Delete").click()
    expect(page.get_by_role("dialog")).to_contain_text("This deletes 250 files and folders, of 4.0 MB in all.")
    confirm(page, "Delete")
    expect(page.get_by_text("This folder is empty.")).to_be_visible()


def resumes_an_upload_after_the_portal_was_killed(page, portal, folder, file):
    file.write_bytes(random.Random(2).randbytes(12 * 2**20))
    offsets, network = [], page.context.new_cdp_session(page)
    page.on(
        "request", lambda request: request.method == "PATCH" and offsets.append(int(request.headers["upload-offset"]))
    )
    conditions = {"offline": False, "latency": 0, "downloadThroughput": -1}
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", conditions | {"uploadThroughput": 2**20})
    page.get_by_label("Upload files").set_input_files(file)
    expect(page.locator("#tray li")).to_contain_text("of 12 MB, at")
    until(lambda: sum(path.stat().st_size for path in folder.iterdir()) > 2**20)
    page.get_by_role("main").get_by_role("link", name="Home", exact=True).click()
    expect(row(page, folder)).to_be_visible()
    page.evaluate("history.back()")
    expect(page.locator(".trail [aria-current]")).to_have_text(folder.name)
    portal.processes[-1].kill()
    expect(page.locator("#tray li")).to_contain_text("Trying again")
    assert not (folder / file.name).exists()
    network.send("Network.emulateNetworkConditions", conditions | {"uploadThroughput": -1})
    portal.serve()
    expect(page.get_by_role("link", name=file.name)).to_be_visible()
    assert contents(folder) == {file.name: hashlib.sha256(file.read_bytes()).hexdigest()}
    assert offsets[0] == 0 and 2**20 < offsets[-1] < 12 * 2**20
    (folder / file.name).unlink()


def edits_without_touching_other_bytes(page, portal, folder):
    script, original = (
        folder / "job.sh",
        b"\xef\xbb\xbf#!/bin/bash\r\n# caf\xe9 \xef\x9e\x80\necho \xf0\x9f\x98\x80\r\nexit\r",
    )
    script.write_bytes(original)
    script.chmod(0o750)
    shutil.chown(script, folder.owner())
    go_to(page, portal, folder)
    from_menu(page, script, "Edit")
    expect(page.locator(".ace_comment").first).to_be_visible()
    for keys in ("Control+a", "Delete", "Control+z", "Control+Home", "ArrowDown", "Enter", "ArrowUp", "x", "Control+s"):
        page.keyboard.press(keys)
    expect(page.locator("#saved")).to_have_text("Saved")
    assert (script.read_bytes(), script.stat().st_mode & 0o777) == (original.replace(b"# caf", b"x\r\n# caf"), 0o750)

    script.write_bytes(b"theirs")
    page.keyboard.type("y")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("has changed on the cluster")
    assert script.read_bytes() == b"theirs"
    page.get_by_role("button", name="Replace it with mine").click()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert b"xy\r\n" in script.read_bytes()
    script.unlink()


def works_with_awkward_names(page, portal, folder):
    for number, name in enumerate(AWKWARD):
        (folder / name).write_text(f"<{number}>")
    go_to(page, portal, folder)
    for number, name in enumerate(AWKWARD):
        row(page, folder / name).get_by_role("link").click()
        expect(page.locator("#preview pre")).to_have_text(f"<{number}>")
        with page.expect_download() as download:
            page.locator("#preview").get_by_role("link", name="Download").click()
        assert Path(download.value.path()).read_text() == f"<{number}>"

    page.get_by_label("Select all on this page").check()
    page.locator("#selected").get_by_text("Use as input").click()
    page.get_by_role("link", name="script", exact=True).click()
    page.get_by_label("Job name").fill("awkward")
    page.get_by_role("textbox", name="Script").fill(
        "for file in ./*; do grep -x '<.>' \"$file\"; done 2>&- | sort | tr -d '\\n'"
    )
    submit(page)
    expect(page.locator("#log")).to_have_text("".join(f"<{number}>" for number in range(len(AWKWARD))))

    go_to(page, portal, folder)
    for number, name in enumerate(AWKWARD):
        row(page, folder / name).get_by_role("link").press("F2")
        page.get_by_role("dialog").get_by_label("Name").fill(f"-{number} ?")
        page.keyboard.press("Enter")
        expect(row(page, folder / f"-{number} ?")).to_be_visible()
    assert sorted(os.listdir(folder)) == [f"-{number} ?" for number in range(len(AWKWARD))]  # noqa: PTH208


def test_changing_viewing_and_submitting_by_keyboard_and_menu(page, portal, tmp_path):
    portal.serve("demo")
    page.goto(portal.printed_link())
    folder = portal.folder / "data/demo/home/work"
    (folder / "sub").mkdir(parents=True)
    (folder / "job.sh").write_text("#!/bin/bash\ncat log")
    (folder / "log").write_text("first\n")
    (folder / "report.html").write_text("<p id=p></p><script>p.textContent = `origin ${origin}`</script>")
    go_to(page, portal, folder)

    for keys in ("/", "ArrowDown", "Enter"):
        page.keyboard.press(keys)
    expect(page.locator(".trail [aria-current]")).to_have_text("sub")
    page.get_by_role("button", name="New file").click()
    page.get_by_role("dialog").get_by_label("Name").fill("made")
    confirm(page, "Create")
    page.get_by_role("link", name="made").press("Backspace")
    page.get_by_role("link", name="report.html").click()
    expect(page.frame_locator("iframe").locator("p")).to_have_text("origin null")
    page.get_by_role("link", name="log", exact=True).click()
    page.get_by_role("region", name="log", exact=True).get_by_role("button", name="Follow").click()
    expect(page.get_by_role("button", name="Follow")).to_have_attribute("aria-pressed", "true")
    (folder / "log").write_text("first\nsecond\n")
    expect(page.locator("#text")).to_have_text("first second")

    for clash in (None, "Keep both"):
        from_menu(page, folder / "log", "Copy")
        page.get_by_role("dialog").get_by_role("link", name="sub", exact=True).click()
        expect(page.get_by_label("Into the folder")).to_have_value(str(folder / "sub"))
        if clash:
            page.get_by_role("dialog").get_by_role("button", name="Copy").click()
        confirm(page, clash or "Copy")
    from_menu(page, folder / "sub", "Compress")
    confirm(page, "Compress")
    from_menu(page, folder / "sub.tar.gz", "Extract")
    confirm(page, "Extract")
    expect(row(page, folder / "sub-2")).to_be_visible()
    assert set(contents(folder / "sub-2")) == {"made", "log", "log-2"}
    from_menu(page, folder / "log", "Permissions")
    page.get_by_label("Everyone: Read").uncheck()
    confirm(page, "Change permissions")
    from_menu(page, folder / "job.sh", "Make executable")
    expect(row(page, folder / "job.sh")).to_contain_text("rwxr-xr-x")
    expect(row(page, folder / "log")).to_contain_text("rw-r-----")

    page.get_by_label("Filter by name").fill("*.sh")
    expect(page.locator(".with-preview tbody tr")).to_have_count(1)
    assert "filter=" in page.url
    from_menu(page, folder / "job.sh", "Submit as job")
    page.get_by_role("link", name="script", exact=True).click()
    submit(page)
    expect(page.locator("#log")).to_have_text("first second")
    expect(page.locator("#folder")).to_have_text(str(folder))


def test_nothing_is_changed_unasked_shown_stale_or_left_behind(page, portal, tmp_path):
    portal.serve("demo")
    page.goto(portal.printed_link())
    folder = portal.folder / "data/demo/home/work"
    folder.mkdir()
    changes_only_the_bits_that_were_touched(page, portal, folder)
    shows_nothing_that_has_gone(page, folder)
    goes_on_with_a_folder_after_a_reload(page, folder, tmp_path / "study")
    gives_an_unfinished_upload_up(page, folder, tmp_path / "study/b")


def changes_only_the_bits_that_were_touched(page, portal, folder):
    modes = {"program": 0o755, "secret": 0o600, "tree": 0o775, "tree/data": 0o600}
    (folder / "tree").mkdir()
    for name, mode in modes.items():
        (folder / name).touch()
        (folder / name).chmod(mode)
    go_to(page, portal, folder)
    for name in ("program", "secret"):
        page.get_by_label(f"Select: {name}").check()
    page.locator("#selected").get_by_text("Permissions").click()
    expect(page.get_by_label("Group: Read")).to_have_js_property("indeterminate", True)
    page.get_by_label("Group: Write").check()
    for _state in ("on", "off", "as it was"):
        page.get_by_label("Everyone: Read").click()
    confirm(page, "Change permissions")
    from_menu(page, folder / "tree", "Permissions")
    page.get_by_label("Also all that is inside").check()
    for right in ("Read", "Run or open"):
        page.get_by_label(f"Group: {right}").check()
    confirm(page, "Change permissions")
    assert [(folder / name).stat().st_mode & 0o777 for name in modes] == [0o775, 0o620, 0o775, 0o640]


def shows_nothing_that_has_gone(page, folder):
    (folder / "link").symlink_to("program")
    page.reload()
    from_menu(page, folder / "link", "Edit")
    expect(page.get_by_role("button", name="Save", exact=True)).to_be_enabled()
    page.keyboard.type("edited")
    page.keyboard.press("Control+s")
    expect(page.locator("#saved")).to_have_text("Saved")
    (folder / "secret").unlink()
    page.go_back()
    expect(row(page, folder / "program")).to_contain_text("6 bytes")
    expect(row(page, folder / "secret")).to_have_count(0)
    (folder / "link").unlink()
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")  # Playwright has no bfcache.
    expect(row(page, folder / "link")).to_have_count(0)

    page.get_by_role("link", name="program").click()
    expect(page.locator("#preview pre")).to_have_text("edited")
    page.get_by_label("Upload files").set_input_files(upload("program", "replaced"))
    confirm(page, "Replace")
    expect(page.locator("#preview pre")).to_have_text("replaced")
    from_menu(page, folder / "program", "Delete")
    confirm(page, "Delete")
    expect(page.locator("#preview")).to_be_empty()


def cut_by_a_reload(page, start, whole_files=0):
    """Of the large file after those, only the first thousand bytes arrive."""
    sent, held, upload_url = [], [], "**/uploads/*-*"

    def hold(route):
        if route.request.method == "PATCH":
            sent.append(route)
        if len(sent) <= whole_files:
            route.continue_()
        else:
            held.append(page.request.patch(route.request.url, headers=route.request.headers, data=START).status)

    page.route(upload_url, hold)
    start()
    until(lambda: page.evaluate("true") and held == [204])  # Playwright handles routes only while it is called.
    page.reload()
    page.unroute(upload_url)
    expect(page.locator("#tray li")).to_contain_text("This upload did not finish.")


def goes_on_with_a_folder_after_a_reload(page, folder, study):
    (study / "empty").mkdir(parents=True)
    (study / "run").write_text("#!/bin/sh")
    (study / "data").write_text("1")
    for name in ("a", "b"):
        (study / name).write_bytes(START + bytes(2**21))

    def drop_it():
        page.get_by_role("button", name="Upload a folder").click()
        drop(page, page.get_by_text("Drop the folder here"), study)

    cut_by_a_reload(page, drop_it, whole_files=1)
    page.get_by_role("main").get_by_role("link", name="Home", exact=True).click()
    expect(row(page, folder)).to_be_visible()
    page.get_by_role("link", name="To go on").click()
    expect(row(page, folder / "study")).to_be_visible()
    offsets = []
    page.on("request", lambda request: request.method == "PATCH" and offsets.append(request.headers["upload-offset"]))
    drop_it()
    confirm(page, "Replace")
    expect(page.locator("#tray li")).to_contain_text("Uploaded")
    assert (offsets, contents(folder / "study")) == (["1000"], contents(study))
    executable = {path.name for path in (folder / "study").iterdir() if path.stat().st_mode & 0o100}
    assert executable == {"empty", "run", "a", "b"}


def gives_an_unfinished_upload_up(page, folder, file):
    before = set(folder.iterdir())
    cut_by_a_reload(page, lambda: page.get_by_label("Upload files").set_input_files(file))
    assert len(set(folder.iterdir()) - before) == 1
    page.get_by_role("button", name="Give up").click()
    until(lambda: set(folder.iterdir()) == before)
    page.reload()
    assert page.evaluate("Object.keys(localStorage)") == []
