"""Follows the tutorial for a centre from its fifth step, through nginx. `main` keeps the pictures."""

import re
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pyotp
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.docs.manual import ROOT
from tests.docs.screenshots import Newcomer
from tests.e2e.conftest import LOOPBACK, QUIET
from tests.support import centre, lab, needs, provider, proxies

PASSWORD = "a long enough phrase"


def create_the_account(reader, link):
    reader.page.goto(link)
    reader.field("Username").fill(reader.quoted("admin"))
    for field in reader.field("Password").all():
        field.fill(PASSWORD)
    reader.presses("Create")


def add_the_cluster(reader):
    """Returns the test job's folder."""
    page = reader.page
    reader.field("Login node").fill(lab.HOST)
    page.get_by_label("Port").fill(str(centre.PORT))
    reader.field("Short name").fill(reader.quoted("hpc"))
    reader.presses("Continue")
    reader.field("Login").first.fill(lab.ALICE)
    reader.field("Password").fill(lab.password(lab.ALICE))
    reader.presses("Confirm the key and log in")
    expect(page.get_by_text("Added the queue short.")).to_be_visible()
    reader.takes("centre-cluster", height=680)
    reader.presses("Run a test job")
    expect(page.locator("#log")).to_contain_text("sees the folder")
    expect(page.locator("#status")).to_contain_text("Completed")
    return page.locator("#folder").inner_text()


def choose_from_the_menu(reader, words):
    reader.page.locator("summary", has_text="admin").click()
    reader.presses(words)


def protect_the_account(reader):
    choose_from_the_menu(reader, "Second factor")
    key = reader.page.locator("#key").inner_text().replace(" ", "")
    reader.takes("centre-second-factor", height=680)
    reader.field("Password").fill(PASSWORD)
    reader.field("One-time code").fill(pyotp.TOTP(key).now())
    reader.presses("Turn it on")
    reader.page.get_by_role("link", name="I have kept them").click()


def say_who_you_are(reader):
    page = reader.page
    choose_from_the_menu(reader, "Administration")
    reader.presses("Centre", "#content")
    page.get_by_label(reader.label("Name")).fill("Campus Computing")
    page.get_by_label(reader.label("Support contact")).fill("help@example.org")
    reader.presses("Save")
    expect(page.locator(".messagelist")).to_contain_text("successfully")
    reader.presses("Users")
    page.locator("#result_list").get_by_role("link", name="admin").click()
    page.get_by_label(reader.label("Email address")).fill("admin@example.org")
    reader.presses("Save")
    expect(page.locator(".messagelist")).to_contain_text("“admin” was changed successfully")


def try_it_as_a_researcher(reader, url):
    page = reader.page
    page.context.clear_cookies()
    page.goto(url)
    expect(page.get_by_text("Campus Computing").first).to_be_visible()
    reader.takes("centre-sign-in", height=820)
    reader.presses("Continue with single sign-on")
    page.get_by_label("Username").fill("1")
    page.get_by_label("Password").fill(provider.PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("button", name="Authorize").click()
    reader.field("Password").fill(lab.password(lab.ALICE))
    reader.presses("Save")
    reader.page.get_by_role("link", name="+ Job Submission").click()
    expect(page.get_by_role("main").get_by_role("link", name="JupyterLab").first).to_be_visible()


@contextmanager
def server(folder):
    """As the first four steps leave it, with an identity provider beside it."""
    needs.lab("centre")
    with (
        proxies.production(folder) as portal,
        proxies.Proxy(folder, portal.port).nginx() as proxy,
        provider.running(folder, f"{proxy.url}/sign-in/oidc/callback/") as campus,
    ):
        campus.claims(preferred_username=lab.ALICE)
        proxies.start_services(portal)
        yield portal, proxy, campus
    assert "Traceback" not in portal.logs(), portal.logs()


def follow(browser, folder, pictures):
    with server(folder) as (portal, proxy, campus), browser.new_context(ignore_https_errors=True) as context:
        reader = Newcomer(context.new_page(), "centre", pictures)
        create_the_account(reader, proxies.swapped(portal.printed_link(), {f"https://{proxies.HOST}": proxy.url}))
        shutil.rmtree(add_the_cluster(reader))
        protect_the_account(reader)
        portal.run(
            "site", "import", "-", stdin=re.search(r"<<'END'\n(.*?)^END", reader.text, re.DOTALL | re.MULTILINE)[1]
        )

        portal.environment |= {f"PORTAL_{name}": value for name, value in campus.settings.items()}
        portal.processes[-1].kill()
        portal.serve()
        say_who_you_are(reader)
        try_it_as_a_researcher(reader, proxy.url)
    return reader


def main():
    expect.set_options(timeout=60_000)
    try:
        with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=needs.chromium(), args=[*QUIET, LOOPBACK])
            follow(browser, Path(folder), ROOT / "docs/images")
    except pytest.skip.Exception as lack:
        sys.exit(f"Making the screenshots {lack}")


if __name__ == "__main__":
    main()
