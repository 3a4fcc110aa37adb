"""What a session's page can do to the portal and to another session, in Chromium: nothing."""

import pytest
from playwright.sync_api import expect

from tests.support import centre, lab, sessions
from tests.support.browsing import register
from tests.support.certificate import write_certificate
from tests.support.processes import Portal
from tests.support.waiting import listens

TRIES = """async (url) => {
    const loads = (tag) => new Promise((resolve) => document.body.append(Object.assign(document.createElement(tag), {
        src: url, onload: () => resolve(true), onerror: () => resolve(false)})));
    const sends = (options) => fetch(url, {credentials: "include", ...options}).then(() => true, () => false);
    const socket = new URL("/socket", url.replace("http", "ws"));
    const connects = () => new Promise((resolve) => Object.assign(new WebSocket(socket), {
        onopen: () => resolve(true), onerror: () => resolve(false)}));
    await sends({mode: "no-cors", method: "POST"});
    await sends({mode: "no-cors"});
    await loads("iframe");
    return [await sends({}), await loads("script"), await connects()];
}"""
PLANTS = """(domain) => {
    for (const name of ["hpcportal_session", "hpcportal_csrf", "hpcportal_app"])
        for (const prefix of ["", "__Host-"])
            document.cookie = `${prefix}${name}=planted; Domain=${domain}; Path=/; Secure`;
}"""


@pytest.fixture(params=["localhost", "centre.test"])
def site(request, tmp_path):
    """With a domain, it is the worst case: the portal and the sessions are one site."""
    settings, domain = {"PORTAL_SIGNIN_CLUSTER_CAP": "0"}, request.param
    if domain != "localhost":
        certificate, key = write_certificate(tmp_path, f"portal.{domain}", f"*.apps.{domain}")
        settings |= {"PORTAL_TLS_CERTIFICATE": str(certificate), "PORTAL_TLS_KEY": str(key)}
        settings |= {"PORTAL_ALLOWED_HOSTS": f"portal.{domain}", "PORTAL_APPS_DOMAIN": f"apps.{domain}"}
    with Portal(tmp_path, **settings) as portal:
        portal.import_site(sessions.site())
        portal.start("serve", "--port", portal.port).wait_until(lambda: listens(portal.port))
        portal.url = f"{'http://localhost' if domain == 'localhost' else f'https://portal.{domain}'}:{portal.port}"
        yield portal, domain
    centre.end_jobs()
    assert "Traceback" not in portal.logs(), portal.logs()


def test_a_sessions_page_neither_reads_nor_acts_nor_plants_a_cookie(browser, site):
    portal, domain = site
    with browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        register(page, portal, lab.ALICE)
        for _session in range(2):
            page.goto(f"{portal.url}/submit/gpu/mirror/")
            page.get_by_role("button", name="Launch").click()
        links = page.get_by_role("link", name="Open", exact=True)
        expect(links).to_have_count(2, timeout=150_000)
        tabs = []
        for link in links.all():
            with context.expect_page() as opened:
                link.click()
            expect(opened.value.locator("body")).to_contain_text("x-forwarded-proto")
            expect(opened.value.locator("body")).not_to_contain_text("hpcportal_")
            tabs.append(opened.value)
        (hostile, other), others_url = tabs, tabs[1].url
        hostile.goto(f"{hostile.url}page")
        assert hostile.evaluate("[document.cookie, opener]") == ["", None]
        assert hostile.evaluate(TRIES, hostile.url)[::2] == [True, True]  # The tries can succeed.

        for url in (f"{others_url}flood?mib=1", f"{portal.url}/api/v1/jobs/", f"{portal.url}/api/v1/docs/?script"):
            assert hostile.evaluate(TRIES, url) == [False, False, False], url
        assert other.evaluate("fetch('/flood', {method: 'POST'}).then((answer) => answer.text())") == "0"

        hostile.evaluate(PLANTS, domain)
        other.reload()
        expect(other.locator("body")).to_contain_text("x-forwarded-proto")
        expect(other.locator("body")).not_to_contain_text("planted")
        page.goto(f"{portal.url}/submit/gpu/mirror/")
        expect(page.locator("#checks")).to_contain_text("core-hours")  # Its script has found the true CSRF token.
        if domain == "localhost":
            assert "planted" not in [cookie["value"] for cookie in context.cookies(portal.url)]
