"""Nothing that was typed or uploaded is lost, and no job goes without a file. In Chromium, on the demo."""

import pytest
from playwright.sync_api import expect

from tests.support import browsing, lab


@pytest.fixture
def form(page, portal):
    portal.serve("demo")
    page.goto(portal.printed_link())
    page.get_by_role("link", name="gpuserial").click()
    page.get_by_label("Job name").fill("kept")
    return page


def attach(page, name):
    page.get_by_label("Upload job files").set_input_files({"name": name, "mimeType": "text/plain", "buffer": b"42"})


def test_a_job_survives_a_failed_upload_a_change_of_application_and_an_ended_session(form, portal):
    form.get_by_role("textbox", name="Script").fill("cat 'train&reg.csv'")
    form.route("**/holding-folder/", lambda route: route.abort(), times=1)
    attach(form, "train&reg.csv")
    expect(form.get_by_role("main").get_by_text("The connection was lost.")).to_be_visible()
    form.get_by_role("button", name="Submit").click()
    expect(form.get_by_role("button", name="Retry")).to_be_focused()
    attach(form, "train&reg.csv")

    with form.expect_navigation(url="**/submit/gpu/script/"):
        form.get_by_label("Application").select_option(label="script")

    form.context.clear_cookies(name="hpcportal_demo_session")
    form.get_by_label("CPUs", exact=True).fill("2")
    expect(form.get_by_text("Your session has ended.")).to_be_visible()
    form.request.get(portal.printed_link())
    form.get_by_role("button", name="Submit").click()
    expect(form.locator("#log")).to_have_text("42")
    expect(form.get_by_role("heading", name="kept")).to_be_visible()


def test_a_progress_bar_stays_one_line_and_a_failure_turns_to_the_errors(form, portal):
    script = r"""#!/bin/bash
printf '\033[31mstart\033[0m\n10%%\r20%%'
for step in one two; do until [ -e $step ]; do sleep 0.1; done; printf '\r%s' $step; done
echo boom >&2; exit 2"""
    form.get_by_role("textbox", name="Script").fill(script)
    form.get_by_role("button", name="Submit").click()
    expect(form.locator("#log")).to_have_text("start 20%")
    folder = portal.folder / "data/demo/home/stage/kept"
    (folder / "one").touch()
    expect(form.locator("#log")).to_have_text("start one")
    (folder / "two").touch()
    expect(form.locator("#log")).to_have_text("boom")


def test_going_back_to_the_form_keeps_its_uploads_and_running_again_takes_mended_ones(form):
    script = {"name": "job.sh", "mimeType": "text/plain", "buffer": b"cat input; echo rewritten >input"}
    form.get_by_label("Upload a script").set_input_files(script)
    attach(form, "input")
    form.get_by_role("button", name="Submit").click()
    expect(form.locator("#log")).to_have_text("42")

    form.go_back()
    expect(form.locator(".picks li")).to_have_text(["job.sh", "input"])
    form.get_by_label("Job name").fill("second")
    form.get_by_role("button", name="Submit").click()
    expect(form.get_by_role("heading", name="second")).to_be_visible()
    expect(form.locator("#log")).to_have_text("42")

    form.get_by_role("link", name="Run again").click()
    form.get_by_label("Upload a script").set_input_files(script | {"name": "mended.sh", "buffer": b"rev input"})
    form.get_by_label("Upload job files").set_input_files({"name": "input", "mimeType": "text/plain", "buffer": b"abc"})
    expect(form.locator(".picks li")).to_have_count(2)
    form.get_by_role("button", name="Submit").click()
    expect(form.locator("#log")).to_have_text("cba")


def test_a_table_that_was_refused_stops_the_job_until_it_is_removed(page, portal, stage_root):
    browsing.register(page, portal, lab.ALICE)
    browsing.open_form(page, "script", "tabled")
    page.get_by_role("textbox", name="Script").fill("true")
    page.get_by_text("Sweep over a table").click()
    page.get_by_label("Upload a table").set_input_files(browsing.upload("runs.pdf", "%PDF-1.4"))
    expect(page.locator("#sweep-problem")).not_to_be_empty()
    browsing.submit(page)
    expect(page.get_by_text("The job was not submitted.")).to_be_visible()
    expect(page.get_by_text("The table runs.pdf has not been read.").first).to_be_visible()
    page.get_by_role("button", name="Remove this table").click()
    browsing.submit(page)
    expect(page.get_by_role("heading", name="tabled")).to_be_visible()
