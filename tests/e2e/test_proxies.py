"""nginx and Caddy, with the files of deploy/, before a production site, and Chromium before them."""

import json
import random
import shutil
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.e2e.test_terminals import types
from tests.e2e.test_web_applications import NOTEBOOK, launch_and_open, open_from_files
from tests.support import centre, lab, proxies, sessions
from tests.support.browsing import open_form, sign_in, submit
from tests.support.proxies import APPS_DOMAIN, HOST
from tests.support.waiting import until

FORGED = {"X-Forwarded-For": "203.0.113.7", "X-Forwarded-Proto": "http"}
SESSION_HOST = f"{'0' * 24}.{APPS_DOMAIN}"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    document = sessions.site()
    with proxies.production(tmp_path_factory.mktemp("site")) as portal:
        portal.import_site(document)
        proxies.start_services(portal)
        portal.api(lab.ALICE, headers={"X-Forwarded-Proto": "https"})  # Registers her, without a key.
        yield portal
    centre.end_jobs()
    shutil.rmtree(document["clusters"][0]["stage_root"].format(user=lab.ALICE), ignore_errors=True)
    assert "Traceback" not in portal.logs(), portal.logs()


@pytest.fixture
def proxy(site, tmp_path):
    return proxies.Proxy(tmp_path, site.port)


@pytest.fixture
def folder(site):
    folder = lab.new_folder(lab.ALICE)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.mark.parametrize("program", ["nginx", "caddy"])
def test_a_researchers_day_through_the_proxy(program, site, proxy, browser, folder):
    """One story, since a site and a browser are slow to start."""
    with getattr(proxy, program)(), browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        serves_both_names_and_redirects_http(proxy)
        signs_in_from_its_own_address(site, proxy, page)
        is_told_of_a_job_as_it_runs(page, folder)
        moves_a_large_file_both_ways(proxy, page, folder)
        streams_an_upload_before_it_has_ended(site, proxy, folder)
        types_in_a_terminal(proxy, page, folder)
        runs_a_cell_in_jupyterlab(proxy, page, folder)


def test_composes_caddy_serves_both_names_with_the_certificates_that_it_is_given(proxy):
    with proxy.caddy_of_compose({"PORTAL_HOST": HOST, "PORTAL_APPS_DOMAIN": APPS_DOMAIN}, ["portal", "apps"]):
        serves_both_names_and_redirects_http(proxy)


def test_composes_caddy_gets_a_certificate_itself_if_it_is_given_none(proxy):
    """Here from its own local authority."""
    with proxy.caddy_of_compose({"PORTAL_HOST": HOST, "PORTAL_APPS_DOMAIN": "localhost"}, []):
        shutil.copy(until(lambda: next(proxy.folder.rglob("root.crt"), None)), proxy.tls / "portal.crt")

        def answer():
            with suppress(httpx.ConnectError):  # It listens before it has the certificate.
                return proxy.client().get("/sign-in/")

        assert until(answer).status_code == 200


def serves_both_names_and_redirects_http(proxy):
    assert "max-age" in proxy.client().get("/sign-in/", headers=FORGED).headers["Strict-Transport-Security"]
    assert "session" in proxy.client(SESSION_HOST).get("/").text  # The portal's refusal, and not the proxy's.
    # The portal would answer to this name, with this header, so the proxy has not passed it on.
    assert "X-Content-Type-Options" not in proxy.client().get("/", headers={"Host": "localhost"}).headers
    for host in (HOST, SESSION_HOST):
        answer = httpx.get(f"http://127.0.0.1:{proxy.http_port}/jobs/?page=2", headers={"Host": host})
        target = httpx.URL(answer.headers["Location"])
        assert (answer.status_code, target.scheme, target.host, target.raw_path) == (
            308,
            "https",
            host,
            b"/jobs/?page=2",
        )


def last_address(site, action):
    logged = [json.loads(line) for line in site.logs().splitlines() if line.startswith("{")]
    return [line["address"] for line in logged if line.get("action") == action][-1]


def signs_in_from_its_own_address(site, proxy, page):
    """The browser shares the proxy's address, so a proxy that added to its claim would have that believed."""
    page.set_extra_http_headers(FORGED)
    sign_in(page, proxy, lab.ALICE)
    expect(page.get_by_role("link", name="+ Job Submission")).to_be_visible()
    page.set_extra_http_headers({})
    assert last_address(site, "signed_in") == "127.0.0.1"


def is_told_of_a_job_as_it_runs(page, folder):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    open_form(page, "script", "live")
    script = f"#!/bin/bash\necho first\nuntil ls {folder} | grep -q go; do sleep 0.2; done\necho second"
    page.get_by_role("textbox", name="Script").fill(script)
    submit(page)
    expect(page.locator("#log")).to_have_text("first")
    expect(page.locator("body.pushed")).to_be_attached()
    frames.clear()
    (folder / "go").touch()
    expect(page.locator("#log")).to_contain_text("second")
    expect(page.locator("#status")).to_contain_text("Completed")
    assert frames


def moves_a_large_file_both_ways(proxy, page, folder):
    content = random.Random(1).randbytes(80 * 2**20)  # More than the page sends in one request.
    (file := proxy.folder / "large.bin").write_bytes(content)
    page.goto(f"{proxy.url}/files/gpu/?path={folder}")
    page.get_by_label("Upload files").set_input_files(file)
    page.locator("[name=paths][value$='large.bin']").check(timeout=120_000)
    assert (folder / file.name).read_bytes() == content
    with page.expect_download() as download:
        page.locator("#selected").get_by_role("link", name="Download", exact=True).click()
    assert Path(download.value.path()).read_bytes() == content


def streams_an_upload_before_it_has_ended(site, proxy, folder):
    client, half = proxy.client(source="127.0.0.9"), bytes(8 * 2**20)
    login = {"cluster": "gpu", "username": lab.ALICE, "password": lab.password(lab.ALICE), "install_key": False}
    token = client.post("/api/v1/tokens/", json=login, headers=FORGED).json()["token"]
    assert last_address(site, "token_created") == "127.0.0.9"
    before = set(folder.iterdir())

    def body():
        yield half
        until(lambda: any(file.stat().st_size for file in set(folder.iterdir()) - before))
        yield half

    headers = {"Authorization": f"Bearer {token}", "Content-Length": str(2 * len(half))}
    address = f"/api/v1/clusters/gpu/files/content/?path={folder}/streamed"
    assert client.put(address, content=body(), headers=headers).is_success
    assert (folder / "streamed").stat().st_size == 2 * len(half)


def types_in_a_terminal(proxy, page, folder):
    page.goto(f"{proxy.url}/files/gpu/?path={folder}")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open terminal here").click()
    types(opened.value, "echo $((6 * 7)) in $PWD")
    expect(opened.value.locator(".xterm-rows")).to_contain_text(f"42 in {folder}")
    opened.value.close()


def runs_a_cell_in_jupyterlab(proxy, page, folder):
    (folder / "notes.ipynb").write_text(json.dumps(NOTEBOOK))
    shutil.chown(folder / "notes.ipynb", lab.ALICE)
    form = open_from_files(page, proxy, folder, "notes.ipynb", "JupyterLab")
    tab = launch_and_open(form)
    expect(tab.get_by_role("button", name="Python 3 (ipykernel) | Idle")).to_be_visible()
    assert httpx.URL(tab.url).host.endswith(f".{APPS_DOMAIN}")
    tab.locator(".jp-Cell .cm-content:visible").fill("print(6 * 7)")
    tab.keyboard.press("Shift+Enter")
    expect(tab.locator(".jp-OutputArea-output")).to_have_text("42")
    tab.close()
    form.on("dialog", lambda dialog: dialog.accept())
    form.get_by_role("button", name="Stop").click()
    expect(form.get_by_role("button", name="Stop")).to_be_hidden()
