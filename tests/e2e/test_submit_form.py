"""Nothing that was typed or uploaded is lost, and no job goes without a file. In Chromium, on the demo."""

import pytest
from playwright.sync_api import expect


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
