import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import lab, needs
from tests.support.processes import Portal

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]

LOOPBACK = "--host-resolver-rules=MAP *.centre.test 127.0.0.1"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole run: Django refuses queries on a thread where Playwright's event loop runs."""
    program = needs.chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET, LOOPBACK])


@pytest.fixture
def page(browser):
    """A script error, or something that the content security policy blocks, fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        page = context.new_page()

        def note_if_blocked(line):
            if "Content Security Policy" in line.text:
                errors.append(f"{page.url}: {line.location}: {line.text}")

        page.on("pageerror", lambda error: errors.append(f"{page.url}: {error.stack or error}"))
        page.on("console", note_if_blocked)
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert not errors, "\n".join(errors)


@pytest.fixture
def portal(tmp_path):
    with Portal(tmp_path, PORTAL_SIGNIN_CLUSTER_CAP="0") as portal:
        yield portal
    print(portal.logs())
    assert "Traceback" not in portal.logs()


@pytest.fixture
def stage_root(portal):
    needs.lab("slurm")
    root = lab.new_stage_root()
    portal.import_site(lab.site(stage_root=root))
    portal.serve()
    return root
