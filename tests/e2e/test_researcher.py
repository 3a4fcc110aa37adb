"""A researcher's whole path, in Chromium, against the lab's sshd and Slurm."""

import zipfile
from pathlib import Path

from playwright.sync_api import expect

from tests.support import lab
from tests.support.browsing import open_form, sign_in, submit, upload

NUMBERS = "1\n2\n3\n4\n10\n"
SUM = 'print(sum(int(line) for line in open("input")))\n'


def output_file(page):
    expect(page.locator("#status")).to_contain_text("Completed with exit code 0.")
    job_id = page.locator("#facts dd").first.inner_text()
    return Path(page.locator("#folder").inner_text(), f"o.{job_id}")


def test_from_the_first_sign_in_to_the_output_and_back(page, portal, stage_root):
    login = lab.BOB  # Whose shell is tcsh, and prints a banner.
    home = lab.new_folder(login)
    lab.run_as(login, f"cd {home}; printf '{NUMBERS}' >input; printf '#!/bin/bash\\ncat input\\n' >echo.sh")

    sign_in(page, portal, login)
    expect(page.get_by_label("Use my sign-in credentials")).to_be_checked()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("with a key, and keeps no password")).to_be_visible()

    # Uploaded files, and a Python script without #!.
    open_form(page, "gpuparalela", "soma")
    page.get_by_label("CPUs (2 to 10)").fill("4")
    page.get_by_label("GPUs (0 to 4)").fill("1")
    page.get_by_label("Upload a script").set_input_files(upload("sum.py", SUM))
    page.get_by_label("Upload job files").set_input_files(upload("input", NUMBERS))
    submit(page)
    assert output_file(page).read_text() == "20\n"
    assert output_file(page).parent == Path(stage_root.format(user=login), "soma")
    expect(page.locator("#log")).to_have_text("20")
    expect(page.get_by_text("so it runs under python3")).to_be_visible()

    # The job's files: one shown, one downloaded, all downloaded.
    page.get_by_role("navigation", name="Parts of the job").get_by_role("link", name="Files").click()
    page.get_by_role("link", name="input", exact=True).click()
    expect(page.locator("#preview pre")).to_have_text(NUMBERS)
    with page.expect_download() as one:
        page.get_by_role("link", name="Download sum.py").click()
    assert Path(one.value.path()).read_text() == SUM
    with page.expect_download() as everything:
        page.get_by_role("link", name="Download all").click()
    assert zipfile.ZipFile(everything.value.path()).read(f"soma/{output_file(page).name}") == b"20\n"

    # Files from the remote home: the script picked, its input dragged.
    open_form(page, "gpuserial", "eco")
    page.get_by_role("radio", name="media").check()
    page.get_by_role("link", name=home.name).click()
    page.get_by_role("button", name="Use echo.sh as the script").click()
    page.locator("tr[data-path$='/input']").drag_to(page.locator("[data-drop=file_picks]"))
    submit(page)
    assert output_file(page).read_text() == NUMBERS

    # A typed script that fails, and its second run.
    open_form(page, "script", "falha")
    page.get_by_role("textbox", name="Script").fill("echo singular >&2\nexit 3")
    submit(page)
    expect(page.locator("#status")).to_contain_text("Failed with exit code 3.")
    page.get_by_role("link", name="Monitoring").click()
    with page.expect_response("**/jobs/reload/"):
        page.get_by_role("button", name="Reload").click()
    expect(page.get_by_role("row").filter(has_text="falha")).to_contain_text("Failed code 3")
    page.get_by_role("link", name="falha").click()
    expect(page.locator("#log")).to_have_text("singular")
    page.get_by_role("link", name="Run again").click()
    expect(page.get_by_role("textbox", name="Script")).to_have_value("echo singular >&2\nexit 3")

    # Output is followed as it grows, until the job is cancelled.
    page.get_by_role("textbox", name="Script").fill(
        "echo first\nuntil [ -e go ]; do sleep 0.2; done\necho second\nsleep 300"
    )
    submit(page)
    expect(page.locator("#log")).to_have_text("first")
    expect(page.locator("#folder")).to_contain_text("falha-2")
    Path(page.locator("#folder").inner_text(), "go").touch()
    expect(page.locator("#log")).to_have_text("first second")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#status")).to_contain_text("You cancelled it.")

    # Files: upload, preview, and the stage area.
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Files").click()
    page.get_by_role("link", name=home.name).click()
    expect(page.get_by_role("link", name="echo.sh", exact=True)).to_be_visible()
    page.get_by_label("Upload files").set_input_files(upload("notas #1.txt", "<b>olá</b>"))
    page.get_by_role("link", name="notas #1.txt", exact=True).click()
    expect(page.locator("#preview pre")).to_have_text("<b>olá</b>")
    assert (home / "notas #1.txt").read_text() == "<b>olá</b>"
    page.get_by_role("link", name="Stage area").click()
    expect(page.get_by_role("link", name="soma", exact=True)).to_be_visible()

    # The second visit asks for no registration, and revoking ends the portal's access.
    page.locator(".account summary").click()
    page.get_by_role("button", name="Sign out").click()
    sign_in(page, portal, login)
    expect(page.get_by_role("heading", name="Ended since you last looked")).to_be_visible()
    page.get_by_role("link", name="Clusters").click()
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_text(f"logged in as {login}@gpu, and found Slurm")).to_be_visible()
    expect(page.get_by_text("of 16 CPUs in use")).to_be_visible()
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("no longer has access")).to_be_visible()


def test_a_refused_form_keeps_what_was_typed_and_uploaded(page, portal, stage_root):
    sign_in(page, portal, lab.ALICE)
    page.get_by_label("Follow my jobs").uncheck()
    page.get_by_role("button", name="Save").click()
    open_form(page, "gpuparalela", "")
    page.get_by_label("CPUs (2 to 10)").fill("11")
    page.get_by_role("textbox", name="Script").fill(SUM)
    page.get_by_label("Upload job files").set_input_files(upload("input", NUMBERS))
    expect(page.locator("#checks")).to_contain_text("allows 2 to 10 CPUs, not 11")
    submit(page)

    expect(page.get_by_text("Give the job a name.")).to_be_visible()
    expect(page.locator(".request")).to_contain_text("allows 2 to 10 CPUs, not 11")
    page.get_by_label("Job name").fill("simulação 1; rm -rf ~")
    page.get_by_label("CPUs (2 to 10)").fill("2")
    submit(page)
    assert output_file(page).read_text() == "20\n"
    expect(page.get_by_role("heading", name="simulação 1; rm -rf ~")).to_be_visible()
