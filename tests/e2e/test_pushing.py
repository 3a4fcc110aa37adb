"""Open pages are told of changes, and ask for nothing meanwhile."""

import re
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus

from tests.support import lab, needs, processes
from tests.support.terminal import Page, signed_in_browser
from tests.support.waiting import until

ORDER = {"cluster": "gpu", "application": "script", "name": "pushed"}
IN_STEPS = "for step in one two; do until [ -e $step ]; do sleep 0.2; done; echo $step; done"
# Nothing but an open page's lookout, or an action, then leads to a poll.
NO_LOOKS = """
from datetime import timedelta
from jobs.polling import schedule
from jobs.pushing import rounds
schedule.SOON = schedule.SLOWEST = timedelta(days=1)
schedule._is_worth_a_look = lambda *arguments: False
rounds.SECONDS_BETWEEN = 86400
"""


def opened(page, portal, path):
    """Returns the page's own client, whose session it shares."""
    client = signed_in_browser(portal)
    page.context.add_cookies(
        [{"name": name, "value": value, "url": portal.url} for name, value in client.cookies.items()]
    )
    page.goto(portal.url + path)
    return client


def running(api, script=IN_STEPS):
    url = f"jobs/{api.post('jobs/', json=ORDER | {'script': script}).json()['id']}/"
    return until(
        lambda: api.post("jobs/reload/") and (job := api.get(url).json())["state"] == "running" and job, pause=0.5
    )


def requests_in(page, seconds):
    """As the page's clock runs on."""
    page.evaluate("window.sent = 0; document.body.addEventListener('htmx:beforeSend', () => window.sent++)")
    page.clock.run_for(1000 * seconds)
    return page.evaluate("window.sent")


@pytest.fixture(params=["embedded", "production"])
def site(request, portal):
    needs.lab("slurm")
    portal.prelude = NO_LOOKS
    with tempfile.TemporaryDirectory() as folder, ExitStack() as servers:
        if request.param == "production":
            portal.environment["PORTAL_DATABASE_URL"] = servers.enter_context(processes.postgres()).url
            portal.environment["PORTAL_BROKER_URL"] = servers.enter_context(processes.redis(Path(folder))).url
        portal.import_site(lab.site(stage_root=lab.new_stage_root()))
        if request.param == "production":
            portal.gateway(), portal.start("worker"), portal.start("beat")
        portal.serve()
        with portal:
            yield portal


def test_pages_show_output_and_an_end_by_themselves_and_ask_for_nothing_in_between(page, site):
    job = running(site.api(lab.ALICE))
    page.clock.install()
    monitoring = page.context.new_page()
    opened(page, site, f"/jobs/{job['id']}/")
    monitoring.goto(f"{site.url}/jobs/")
    expect(monitoring.locator("body")).to_have_class(re.compile("pushed"))

    Path(job["directory"], "one").touch()
    expect(page.locator("#log")).to_have_text("one\n")
    until(lambda: requests_in(page, 12) == 0, pause=0.5)
    shown = page.locator("#facts [data-running]").inner_text()
    page.clock.run_for(2000)
    assert page.locator("#facts [data-running]").inner_text() != shown

    Path(job["directory"], "two").touch()
    expect(page.locator("#status")).to_contain_text("Completed with")
    expect(page.locator("#log")).to_have_text("one\ntwo\n")
    expect(monitoring.locator("#jobs tbody")).to_contain_text("Completed")


def test_a_pipelines_page_asks_for_nothing_until_a_step_ends_and_then_shows_its_results(page, portal, stage_root):
    script = "until [ -e {} ]; do sleep 0.2; done; echo loss=0.25"
    steps = {name: {"application": "script", "script": script.format(name)} for name in ("one", "two")}
    steps["two"]["after"] = ["one"]
    api = portal.api(lab.ALICE)
    pipeline = api.post("pipelines/", json={"cluster": "gpu", "name": "pushed", "steps": steps}).json()
    page.clock.install()
    opened(page, portal, f"/pipelines/{pipeline['id']}/")
    rows = page.locator(".steps tbody tr")
    expect(rows.first).to_contain_text("Running")
    until(lambda: requests_in(page, 12) == 0, pause=0.5)

    folder = Path(api.get("jobs/?state=running").json()["results"][0]["directory"])
    (folder / "one").touch()
    expect(rows.first).to_contain_text("0.25")
    expect(rows.last).to_contain_text("Running")
    until(lambda: requests_in(page, 12) == 0, pause=0.5)
    (folder / "two").touch()
    expect(rows.last).to_contain_text("0.25")


def test_a_pipelines_page_follows_the_results_of_a_running_step(page, portal, stage_root):
    script = "for step in 1 2; do echo loss=0.${step}5; until [ -e $step ]; do sleep 0.2; done; done"
    api, steps = portal.api(lab.ALICE), {"one": {"application": "script", "script": script}}
    pipeline = api.post("pipelines/", json={"cluster": "gpu", "name": "pushed", "steps": steps}).json()
    [job] = until(lambda: api.get("jobs/?state=running").json()["results"], pause=0.5)
    until(lambda: api.get(f"jobs/{job['id']}/").json()["results"], pause=0.5)
    opened(page, portal, f"/pipelines/{pipeline['id']}/")
    for step in ("1", "2"):
        expect(page.locator(".steps")).to_contain_text(f"0.{step}5")
        Path(job["directory"], step).touch()


def test_a_page_follows_its_job_behind_a_proxy_without_websockets(page, portal, stage_root):
    job = running(portal.api(lab.ALICE))
    page.route_web_socket(re.compile("socket"), lambda route: route.close())
    opened(page, portal, f"/jobs/{job['id']}/")
    for step in ("one", "two"):
        Path(job["directory"], step).touch()
        expect(page.locator("#log")).to_contain_text(step)
    expect(page.locator("#status")).to_contain_text("Completed with")


def test_monitoring_keeps_its_filter_and_ticks_and_can_be_paused(page, portal, stage_root):
    api = portal.api(lab.ALICE)
    held = ORDER | {"script": "#!/bin/bash\n#SBATCH --hold\ntrue"}
    first, _other = (api.post("jobs/", json=held | {"name": name}).json() for name in ("pushed", "other"))
    opened(page, portal, "/jobs/?search=push")
    rows = page.locator("#jobs tbody tr")
    expect(rows).to_contain_text(["Held"])
    rows.get_by_role("checkbox").check()
    api.post(f"jobs/{first['id']}/cancel/")
    expect(rows).to_contain_text(["Cancelled"])
    expect(rows).to_have_count(1)
    expect(rows.get_by_role("checkbox")).to_be_checked()

    page.get_by_label("Auto-refresh").uncheck()
    page.evaluate("document.body.addEventListener('jobs', () => (window.isTold = true))")
    api.post("jobs/", json=held)
    page.wait_for_function("() => window.isTold")
    expect(rows).to_have_count(1)
    page.get_by_label("Auto-refresh").check()
    expect(rows).to_have_count(2)
    api.post("jobs/bulk/", json={"action": "cancel", "jobs": [job["id"] for job in api.get("jobs/").json()["results"]]})
    expect(rows).to_contain_text(["Cancelled"] * 2)


def test_a_socket_is_only_for_ones_own_jobs_and_from_the_portals_own_pages(portal, stage_root):
    job = portal.api(lab.ALICE).post("jobs/", json=ORDER | {"script": "true"}).json()
    alice, bob = signed_in_browser(portal), signed_in_browser(portal, lab.BOB)
    assert Page(alice, "/jobs/socket/", f"job={job['id']}").socket.recv(60) == "listening"
    for who, query, origin, status in (
        (bob, f"job={job['id']}", None, 404),
        (alice, "task=x", None, 404),
        (alice, "", "http://elsewhere.example", 403),
    ):
        with pytest.raises(InvalidStatus, match=str(status)):
            Page(who, "/jobs/socket/", query, origin)
