"""From nothing to a finished job: in the demo, and on one's own cluster."""

import subprocess

import pytest
from playwright.sync_api import expect

from tests.support import lab, needs


def test_the_demo_runs_a_job_in_three_clicks_and_has_a_study_to_look_at(page, portal):
    portal.serve("demo", migrates=True)
    page.goto(portal.printed_link())
    page.get_by_role("link", name="Sum some numbers").click()
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("#log")).to_have_text("20")
    expect(page.locator("#status")).to_contain_text("Completed")
    page.get_by_role("link", name="Pipelines").first.click()
    page.get_by_role("link", name="study").click()
    page.get_by_role("link", name="Table and curves").click()
    expect(page.locator("figure", has_text="loss")).to_be_visible()
    expect(page.get_by_role("link", name="accuracy")).to_be_visible()


@pytest.mark.parametrize("credential", ["password", "key"])
def test_a_new_portal_finds_a_cluster_and_runs_a_test_job(page, portal, own_key, credential):
    needs.lab("slurm")
    portal.serve(migrates=credential == "password")
    page.goto(portal.printed_link())
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password", exact=True).fill("a long enough phrase")
    page.get_by_label("Password confirmation").fill("a long enough phrase")
    page.get_by_role("button", name="Create").click()

    page.get_by_label("Login node").fill(lab.HOST)
    page.get_by_label("Port").fill(str(lab.PORT))
    page.get_by_label("Short name").fill("lab")
    page.get_by_role("button", name="Continue").click()
    published = subprocess.run(["ssh-keygen", "-lf", "-"], input=lab.host_key(), capture_output=True, text=True)
    expect(page.locator("pre")).to_have_text(published.stdout.split()[1])

    page.get_by_label("Login", exact=True).fill(lab.ALICE)
    page.get_by_text("A particular scheduler").click()
    page.get_by_label("Scheduler").select_option("slurm")
    page.get_by_label("Follow my jobs").uncheck()
    if credential == "key":
        page.get_by_text("Use an SSH key").click()
        page.get_by_label("Private key").set_input_files(own_key)
    else:
        page.get_by_label("Password").fill(lab.password(lab.ALICE))
    page.get_by_role("button", name="Confirm the key and log in").click()
    expect(page.get_by_text("Added the queue grande.")).to_be_visible()
    page.get_by_role("button", name="Run a test job").click()
    expect(page.locator("#log")).to_contain_text(f"The node node01 sees the folder /stage/{lab.ALICE}/portal-test")

    assert page.goto(portal.printed_link()).status == 404


def test_the_api_reference_opens_without_signing_in(page, portal):
    portal.serve()
    page.goto(f"{portal.url}/api/v1/")
    expect(page.get_by_text("/api/v1/jobs/check/").first).to_be_visible()
