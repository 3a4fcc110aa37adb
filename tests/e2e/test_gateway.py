"""A production site of two web processes, two workers and two gateways, at a centre that wants a code."""

import re
import signal
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect

from tests.support import axe, centre, lab, needs, processes
from tests.support.browsing import sign_in
from tests.support.terminal import Page
from tests.support.waiting import free_port, listens, until

OWNER = "from gateway import routing; print(routing.address_of('{}'))"


@pytest.fixture
def site(tmp_path):
    needs.lab("centre")
    centre.forget_codes(lab.ALICE)
    with ExitStack() as stack:
        addresses = [f"127.0.0.1:{free_port()}" for _ in range(2)]
        settings = {
            "PORTAL_DATABASE_URL": stack.enter_context(processes.postgres()).url,
            "PORTAL_BROKER_URL": stack.enter_context(processes.redis(tmp_path)).url,
            "PORTAL_GATEWAYS": ",".join(addresses),
        }
        portal = stack.enter_context(processes.Portal(tmp_path, **settings))
        stack.callback(centre.cancel_jobs)
        portal.import_site(lab.site(**centre.settings(port=centre.TOTP_PORT, stage_root=lab.new_stage_root())))
        portal.second_port = free_port()
        portal.others = [portal.start("serve", "--port", port) for port in (portal.port, portal.second_port)]
        portal.others += [portal.start("worker"), portal.start("worker")]
        portal.start("beat")
        portal.gateways = {address: portal.gateway("--address", address) for address in addresses}
        until(lambda: listens(portal.port) and listens(portal.second_port))
        yield portal
    assert "Traceback" not in portal.logs(), portal.logs()


def answers_with_a_code(page):
    page.get_by_label("Verification code:").fill(centre.code(lab.ALICE))
    page.get_by_role("button", name="Continue").click()


def test_one_code_serves_every_process_and_outlives_them_and_its_loss_loses_no_job(site, page):
    logins = centre.logins(lab.ALICE)
    sign_in(page, site, lab.ALICE)
    expect(page.get_by_label("Verification code:")).to_be_focused()
    assert not axe.faults(page)
    answers_with_a_code(page)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("keeps this connection open")).to_be_visible()

    folder = lab.new_folder(lab.ALICE)
    cookies = {each["name"]: each["value"] for each in page.context.cookies()}
    first, second = (
        httpx.Client(base_url=f"http://127.0.0.1:{port}", cookies=cookies, timeout=120)
        for port in (site.port, site.second_port)
    )
    first.headers["X-CSRFToken"], data = cookies["hpcportal_csrf"], bytes(range(256)) * 20_000
    content = f"/api/v1/clusters/gpu/files/content/?path={folder}/data"
    assert first.put(content, content=data).status_code == 201
    assert second.get(content).content == data
    script = f"echo $SLURM_JOB_ID >>{folder}/starts; until [ -e {folder}/go ]; do sleep 0.2; done; echo done"
    order = {"cluster": "gpu", "application": "script", "name": "long", "script": script}
    job = first.post("/api/v1/jobs/", json=order).json()["id"]
    terminal = Page(first)
    shell = terminal.asks("echo $$")
    assert Page(second, terminal.address, "again").asks("echo $$") == shell
    until(lambda: second.get(f"/api/v1/jobs/{job}/").json()["state"] == "running")

    for process in site.others[1:]:
        process.kill()
    site.others[0].signal(signal.SIGTERM)
    assert site.others[0].popen.wait() == 0
    for process in site.others[::2]:
        process.start()
    until(lambda: listens(site.port))
    assert Page(first, terminal.address, "again").asks("echo $$") == shell
    assert centre.logins(lab.ALICE) == logins + 1

    owner = site.gateways[site.shell(OWNER.format(lab.ALICE)).strip()]
    owner.kill()
    (folder / "go").touch()
    assert re.search(
        r"FAULT gateway: .* does not answer.*\n +Start `hpcportal gateway`", site.run("doctor", check=False).stdout
    )
    owner.start()
    until(lambda: first.get(content).json()["code"] == "sign_in_needed")
    page.goto(f"{site.url}/jobs/{job}/")
    page.get_by_role("link", name="Go to Clusters").first.click()
    page.get_by_role("link", name="Reconnect").click()
    page.get_by_label("Password", exact=True).fill(lab.password(lab.ALICE))
    page.get_by_role("button", name="Reconnect").click()
    answers_with_a_code(page)
    until(lambda: first.get(f"/api/v1/jobs/{job}/").json()["state"] == "completed")
    assert len((folder / "starts").read_text().split()) == 1
    lab.run_as(lab.ALICE, f"rm -r {folder}")
