"""Nothing that was typed or uploaded is lost, and no job goes without a file. In Chromium, on the demo."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
import yaml
from playwright.sync_api import expect

from tests.support import browsing, lab, needs
from tests.support.waiting import until


@pytest.fixture
def form(page, portal):
    portal.serve("demo")
    page.goto(portal.printed_link())
    browsing.open_form(page, "gpuserial", "kept")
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


def test_an_application_needs_only_its_own_fields_and_a_scripts_queue_takes_the_defaults_place(page, portal):
    needs.lab("slurm")
    site, folder = lab.site(stage_root=lab.new_stage_root()), lab.new_folder(lab.ALICE)
    with_fields = yaml.safe_load((lab.EXAMPLES / "applications/site.yaml").read_bytes())
    site["clusters"][0]["applications"] += with_fields["clusters"][0]["applications"]
    lab.run_as(lab.ALICE, f"cd {folder}; mkdir data; echo 'print(6 * 7)' >answer.py")
    portal.import_site(site)
    portal.serve()
    browsing.register(page, portal, lab.ALICE)

    page.goto(f"{portal.url}/submit/gpu/python/")
    expect(page.locator("#checks")).to_contain_text("Still to fill in: Program")
    expect(page.locator(".refuse, .is-invalid")).to_have_count(0)
    expect(page.locator("#resources > summary")).to_contain_text("pequena · 1 CPU")
    expect(page.get_by_label("Wall time")).to_be_hidden()
    page.locator(".remote").get_by_role("link", name=folder.name).click()
    expect(page.get_by_role("button", name="for Program")).to_have_count(1)
    page.get_by_role("button", name="Use answer.py for Program").click()
    browsing.submit(page)
    expect(page.locator("#log")).to_have_text("42")
    expect(page.locator("#status")).to_contain_text("Completed")
    shutil.rmtree(folder)

    page.goto(f"{portal.url}/submit/gpu/script/")
    queue, chosen = page.get_by_role("group", name="Queue").get_by_role, page.locator("#checks strong")
    expect(queue("radio", name="pequena")).to_be_checked()
    page.get_by_role("textbox", name="Script").fill("#!/bin/sh\n#SBATCH -p media\ntrue")
    expect(queue("radio", name="From your script (media)")).to_be_checked()
    queue("radio", name="pequena").check()
    expect(chosen).to_have_text("pequena")


def test_a_suggested_request_is_taken_with_one_click(form, portal):
    script = "#!/bin/sh\necho done"
    form.get_by_role("textbox", name="Script").fill(script)
    browsing.submit(form)
    expect(form.locator("#status")).to_contain_text("Completed")
    with closing(sqlite3.connect(next((portal.folder / "data/demo").glob("*.sqlite3")))) as database, database:
        until(lambda: database.execute("select usage from jobs_job where name = 'kept'").fetchone()[0])
        usage = {"elapsed_seconds": [500, 500], "peak_memory_mb": [600, 600]}
        database.execute("update jobs_job set usage = ? where name = 'kept'", [json.dumps(usage)])

    browsing.open_form(form, "gpuserial", "again")
    form.get_by_role("textbox", name="Script").fill(script)
    form.get_by_role("button", name="Use that").click()
    expect(form.locator("#checks")).to_contain_text("1 GB · up to 15 min")
    expect(form.get_by_role("button", name="Use that")).to_have_count(0)
