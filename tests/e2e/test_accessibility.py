"""Every page meets WCAG 2.2 AA in both themes, and fits a phone. In Chromium, against the lab."""

import shutil
from contextlib import suppress
from urllib.parse import urlsplit

import pyotp
import pytest
import yaml
from django.urls import Resolver404, URLResolver, get_resolver, resolve
from playwright.sync_api import expect

from tests.e2e.tour import colleagues, studies, workflows
from tests.e2e.tour import home as home_page
from tests.support import axe, lab, needs
from tests.support.browsing import upload
from tests.support.launching import ON_A_SOCKET
from tests.support.relay import Relay
from tests.support.waiting import until

# Any other route must be met on the tour. Of the API, only its reference is a page; the admin's pages are found by
# their links.
SHOW_NOTHING_OF_THEIR_OWN = {
    *("act-on-jobs", "bookmark", "confirm-address", "delete-template", "download", "download-zip", "export-jobs"),
    *("holding-folder", "into-job", "job-download", "job-terminal-socket", "more-text", "news-socket", "reload"),
    *("revoke-registration", "revoke-token", "set-language", "setup-lines", "stop-operation", "sweep-table"),
    *("discard-key", "terminal-socket", "test-job", "test-registration", "try-key", "upload", "use-template"),
    *("continue", "export-comparison", "export-results", "export-shared", "grant-files", "withdraw-help-request"),
    *("share-pipeline", "share-template"),  # They draw the page of share-job.
    *("install", "node-terminal-socket", "open-in", "open-session"),
    *("disconnect", "end-other-sessions", "end-session", "second-factor-off"),
    *("single-sign-on", "single-sign-on-admin", "single-sign-on-callback"),  # test_single_sign_on.py audits these.
}
LONG = "simulation_of_the_turbulent_boundary_layer_at_high_reynolds"
PASSWORD = "a long enough phrase"
LOGO = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 90 30"><rect width="90" height="30" fill="teal"/></svg>'


class Tour:
    """Finds things by their ids and names, so that it can be taken in any language."""

    def __init__(self, page, portal):
        self.page, self.portal, self.faults, self.routes, self.jobs = page, portal, [], set(), {}
        page.on("request", self._note_route)

    def _note_route(self, request):
        with suppress(Resolver404):
            self.routes.add(resolve(urlsplit(request.url).path).view_name)

    def stay_for(self, *routes):
        """For what a page asks by itself, after a while. The browser's events arrive only while Playwright waits."""
        until(lambda: self.page.wait_for_timeout(100) or self.routes.issuperset(routes), pause=0)

    def audit(self, state, once=None):
        if once:
            expect(self.page.locator(once).first).to_be_visible()
        self.page.wait_for_load_state()
        expect(self.page.locator(".htmx-request, .empty .spinner-border")).to_have_count(0)
        self.faults += [f"{state}: {fault}" for fault in self.look(state)]

    def look(self, state):
        return axe.faults(self.page)

    def go(self, path):
        self.page.goto(self.portal.url + path)

    def visit(self, path, once=None):
        self.go(path)
        self.audit(path, once)

    def fill(self, **values):
        for name, value in values.items():
            self.page.locator(f"main [name={name}]").fill(value)

    def send(self, button="main form .btn-primary"):
        with self.page.expect_navigation():
            self.page.locator(button).first.click()

    def open_details(self):
        for summary in self.page.locator("main details:not([open]) > summary").element_handles():
            summary.click()

    def sign_out(self):
        self.page.locator(".account summary").click()
        self.send(".menu form button")


def routes_of(patterns):
    for pattern in patterns:
        if not isinstance(pattern, URLResolver):
            yield pattern.name or str(pattern.pattern)
        elif not pattern.namespace:
            yield from routes_of(pattern.url_patterns)


@pytest.fixture
def home():
    needs.lab("slurm")
    folder = lab.new_folder(lab.ALICE)
    lab.run_as(
        lab.ALICE,
        f"""cd {folder}; mkdir results {LONG}; seq 300 >{LONG}.log; printf 'a,b\\n1,2\\n' >table.csv
        printf '#!/bin/bash\\n# Sum\\nfor n in 1 2; do echo "$n" $HOME; done\\n' >run.sh; head -c 99 /bin/sh >program
        echo '<p>Report' >report.html; echo '{LOGO}' >plot.svg""",
    )
    yield folder
    shutil.rmtree(folder)


def take(tour, home):
    with Relay() as relay:
        site = lab.site(stage_root=lab.new_stage_root(), port=relay.port)
        with_fields = yaml.safe_load((lab.EXAMPLES / "applications/site.yaml").read_bytes())
        site["clusters"][0]["applications"] += with_fields["clusters"][0]["applications"]
        site["clusters"][0]["applications"] += [
            {"name": "jupyterlab", "queues": ["pequena", "media"], "web": {"preset": "jupyterlab"}},
            {"name": "app", "queues": ["pequena"], "web": {"command": ON_A_SOCKET, "idle_timeout": "1h"}},
        ]
        tour.portal.import_site(site)
        tour.portal.serve()
        setting_up(tour)
        arriving(tour)
        submitting(tour)
        following_jobs(tour)
        for part in (studies, colleagues, home_page, workflows):
            part.take(tour)
        terminals(tour)
        web_applications(tour)
        files(tour, home)
        own_settings(tour)
        relay.is_shut = True
        relay.cut()
        cluster_down(tour)
        administering(tour)
        second_factor(tour)


def test_every_page_meets_wcag_in_both_themes_and_fits_a_phone(page, portal, home):
    """One story, since a portal and a browser are slow to start."""
    tour = Tour(page, portal)
    take(tour, home)
    assert not tour.faults, "\n".join(tour.faults)
    forgotten = set(routes_of(get_resolver().url_patterns)) - tour.routes - SHOW_NOTHING_OF_THEIR_OWN
    assert forgotten == {"admin/login/"}, "Add the new route to the tour, or say that it shows nothing."


def test_the_audit_finds_what_is_wrong(page):
    page.set_content(
        """<html lang="en"><title>Wrong</title><style>[data-bs-theme=dark] p { color: #ccc }</style>
        <input><p style="width: 500px">Pale in the dark theme only."""
    )
    assert {tuple(fault.split(": ")[:2]) for fault in axe.faults(page)} == {
        *(("light", "label"), ("dark", "color-contrast"), ("phone", "overflow"))
    }


def test_the_audit_does_not_depend_on_which_row_is_under_a_sticky_bar(page):
    rows = '<button style="display: block; width: 24px; height: 24px">1</button>' * 80
    for height in (50, 62):
        bar = f'<button data-sticks style="position: sticky; bottom: 0; width: 99px; height: {height}px">All</button>'
        page.set_content(f'<html lang="en"><title>Rows</title>{rows}{bar}')
        assert not axe.faults(page)


def setting_up(tour):
    page = tour.page
    page.goto(tour.portal.printed_link())
    tour.audit("first run")
    tour.fill(username="admin", password1=PASSWORD, password2=PASSWORD)
    tour.send()
    tour.visit("/setup/cluster/")
    tour.fill(host=lab.HOST, port=str(lab.PORT), name="lab")
    tour.send()
    tour.open_details()
    tour.audit("host key")
    tour.fill(username=lab.BOB, password=lab.password(lab.BOB))
    page.locator("[name=scheduler]").select_option("slurm")
    page.locator("[name=wants_key]").uncheck()
    tour.send()
    tour.audit("cluster found", once="form[action$='test-job/']")

    tour.go("/admin/portal/centre/")
    tour.fill(
        name="Centre national de calcul intensif pour la recherche",
        support_contact="support@example.org",
        help_url="https://example.org/help",
        announcement="The cluster stops for maintenance on Monday. See https://example.org/maintenance.",
    )
    page.locator("[name=new_logo]").set_input_files(upload("logo.svg", LOGO))
    tour.send("[name=_save]")
    tour.go("/clusters/")
    tour.sign_out()


def arriving(tour):
    page = tour.page
    tour.visit("/sign-in/")
    page.locator("[name=cluster]").select_option(label="GPU")
    tour.fill(username=lab.ALICE, password=lab.password(lab.ALICE))
    tour.send()
    page.locator("[name=wants_key]").uncheck()
    tour.audit("register")
    tour.send()
    tour.visit("/clusters/register/?cluster=lab")
    page.locator("[value=own_key]").check()
    tour.send()
    tour.audit("register, with errors", once=".is-invalid")
    for path in (
        "/jobs/",
        "/usage/",
        "/clusters/join/",
        "/clusters/gpu/stage-folders/",
        "/no-such-page/",
        "/files/lab/",
    ):
        tour.visit(path)


def submitting(tour):
    page = tour.page
    tour.visit("/submit/gpu/python/", once=".remote .listing")
    tour.visit("/submit/gpu/script/", once=".remote .listing")
    tour.fill(cpus="999", script="#!/bin/bash\n#SBATCH -t 3:00:00\nmodule load helo")
    tour.send(".finish .btn-primary")
    tour.audit("form with errors", once=".is-invalid")

    tour.fill(name="sweep", cpus="1", script='#!/bin/bash\n#SBATCH -t 5\necho "$rate"\n[ "$rate" = 1 ]')
    tour.open_details()
    tour.fill(sweep="rate\n1\n2\n", title=LONG)
    page.locator("[name=new_files]").set_input_files(upload(f"{LONG}.dat", "1"))
    expect(page.locator(".picks [data-remove]")).to_be_visible()
    page.locator("[hx-target='#template-saved']").click()
    page.locator("#ask-scheduler").click()
    expect(page.locator("#dry-run p")).to_be_visible()
    tour.audit("sweep, with all open", once="#texts pre")
    tour.send(".finish .btn-primary")
    tour.jobs["array"] = urlsplit(page.url).path

    for kind, script in {"failed": "seq 200 >&2; no-such-program", "running": "seq 200; sleep 300"}.items():
        tour.go("/submit/gpu/script/")
        tour.fill(name=f"{kind}_{LONG}"[:60], walltime_seconds="5m", script=script)
        tour.send(".finish .btn-primary")
        tour.jobs[kind] = urlsplit(page.url).path
    tour.visit("/submit/")


def following_jobs(tour):
    page = tour.page
    tour.visit(tour.jobs["running"], once="#log")
    tour.stay_for("job-status", "job-log")
    for tab in ("stderr", "files", "usage", "details", "script"):
        tour.go(f"{tour.jobs['running']}?tab={tab}")
        tour.open_details()
        tour.audit(f"running job, {tab}")
    tour.go("/jobs/")
    page.locator("[data-tick-all]").check()
    tour.audit("Monitoring, busy")
    tour.go(tour.jobs["running"])
    tour.send("#cancel")

    tour.visit(f"{tour.jobs['failed']}?tab=stderr", once="#status .alert-danger")
    tour.visit(f"{tour.jobs['failed']}?tab=usage")
    tour.visit(f"{tour.jobs['failed']}again/", once=".remote .listing")
    tour.visit(tour.jobs["array"], once="#retry")
    tour.visit(f"{tour.jobs['array']}?tab=stdout", once="#log")
    tour.visit("/clusters/gpu/stage-folders/", once="table")
    for path in ("/usage/", "/clusters/"):
        tour.go(path)
        tour.open_details()
        if path == "/clusters/":
            page.locator("[hx-get$='conda/']").click()
        tour.audit(f"{path}, with all open")


def terminals(tour):
    tour.visit("/terminal/", once=f".xterm-rows:has-text('{lab.ALICE}@')")
    tour.visit("/submit/gpu/script/interactive/", once="#checks p")
    tour.fill(walltime_seconds="5m")
    tour.send()
    tour.audit("interactive job", once=f".xterm-rows:has-text('{lab.ALICE}@')")
    tour.send("#cancel")


def web_applications(tour):
    page = tour.page
    tour.go("/submit/gpu/jupyterlab/launch/")
    tour.send()
    tour.visit("/submit/gpu/app/launch/", once="#checks p")
    tour.send()
    expect(page.locator("[id^=open-]")).to_be_visible()
    tour.audit("sessions", once="#sessions pre")
    job = page.locator("[id^=open-]").get_attribute("href").removesuffix("open/")
    tour.visit(f"{job}ports/")
    tour.visit(f"{job}node/", once=f".xterm-rows:has-text('{lab.ALICE}@')")
    tour.go("/apps/")
    tour.send("[id^=stop-]")


def files(tour, home):
    page = tour.page
    tour.go("/files/")
    tour.visit(f"/files/gpu/?path={home}")
    for name in (f"{LONG}.log", "table.csv", "report.html", "plot.svg", "program"):
        page.get_by_role("link", name=name, exact=True).click()
        tour.audit(f"preview of {name}", once=f"#preview-title:has-text('{name}')")
    page.locator("[data-close-preview]").click()
    page.locator("tbody .measure").first.click()
    page.locator("[popovertarget]").last.click()
    tour.audit("row menu", once="#row-menu")
    page.keyboard.press("Escape")
    page.locator("[name=paths][value$='run.sh']").check()
    tour.audit("selection", once="#selected")
    for verb in ("rename", "chmod", "delete", "copy"):
        page.locator(f"#selected [hx-post$='/{verb}/']").click()
        tour.audit(f"dialog to {verb}", once="#dialog[open] form")
        page.keyboard.press("Escape")
    page.locator("[data-upload][multiple]").set_input_files(upload("table.csv", "a"))
    tour.audit("clash", once="#clash")
    page.locator("#clash [value=keep_both]").click()
    tour.stay_for("operations")
    tour.audit("tray", once="#tray [data-state=done]")
    tour.visit(f"/files/gpu/edit/?path={home}/run.sh", once=".ace_comment")


def own_settings(tour):
    for path in ("/notifications/", "/preferences/", "/tokens/"):
        tour.visit(path)
    tour.fill(name=LONG)
    tour.send()
    tour.page.locator(".account summary").click()
    tour.audit("new token, and the account's menu", once=".alert-success")
    for path in ("/help/?q=memory", "/help/tutorials/first-job", "/help/how-to/jobs"):
        tour.visit(path)
    tour.visit("/api/v1/docs/", once=".opblock")


def cluster_down(tour):
    for path in ("/files/gpu/", "/clusters/", tour.jobs["failed"], "/submit/gpu/script/"):
        tour.go(path)
        tour.audit(f"{path}, with the cluster down", once="main .alert-warning:visible")
    tour.sign_out()


def administering(tour):
    page = tour.page
    tour.go("/sign-in/local/")
    tour.fill(username="admin", password="wrong")
    tour.send()
    tour.audit("local sign-in, refused", once=".alert-danger")
    tour.fill(password=PASSWORD)
    tour.send()
    tour.visit("/usage/?scope=site")
    tour.visit("/admin/password_change/")
    tour.visit("/admin/health/")
    tour.visit("/admin/")
    for path in [link.get_attribute("href") for link in page.locator("#content-main th a").all()]:
        tour.visit(path)
        if (rows := page.locator("#result_list tbody th a")).count():
            tour.visit(rows.first.get_attribute("href"))
    tour.go("/admin/clusters/queue/add/")
    tour.send("[name=_save]")
    tour.audit("admin's form with errors", once=".errornote")
    tour.visit("/admin/clusters/queue/1/delete/")
    tour.go("/admin/clusters/cluster/")
    page.locator("#action-toggle").check()
    page.locator("[name=action]").select_option("test_connection")
    tour.send("[name=index]")
    tour.audit("test of the connection")


def second_factor(tour):
    page = tour.page
    tour.visit("/second-factor/")
    tour.fill(code=pyotp.TOTP(page.locator("[name=secret]").input_value()).now(), password=PASSWORD)
    tour.send()
    tour.audit("recovery codes", once="#recovery-codes")
    recovery_code = page.locator("#recovery-codes li").first.inner_text()
    page.context.clear_cookies(name="hpcportal_session")
    tour.go("/sign-in/local/?next=/second-factor/")
    tour.fill(username="admin", password=PASSWORD)
    tour.send()
    tour.audit("asked for a code", once="[name=code]")
    tour.fill(code=recovery_code)
    tour.send()
    tour.audit("second factor, on", once="form[action$='off/']")
    tour.visit("/tokens/", once="form[action$='end-others/']")
