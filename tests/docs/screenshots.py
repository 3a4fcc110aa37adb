"""Follows the researchers' tutorials in a browser. `main` keeps the pictures, and tests/e2e/test_tutorials.py does not.

What is typed comes from the tutorials' own tables and code blocks.
"""

import csv
import re
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.docs.manual import FENCE, ROOT, prose, spans, text_of
from tests.support import centre, lab, needs, sessions
from tests.support.processes import Portal

WINDOW = {"width": 1200, "height": 820}
FLOW = """#!/usr/bin/env python3
import time
for step in range(50, 600, 50):
    print(f"step={step:<5} time={step / 2000:.3f}   residual={225 / step**2:.3e}")
time.sleep(600)
"""


class Newcomer:
    """Somebody with one tutorial and a browser. Remembers which of its labels and pictures they have met."""

    def __init__(self, page, tutorial, pictures):
        self.page, self.pictures = page, pictures
        self.text = text_of(ROOT / f"docs/tutorials/{tutorial}.md")
        self.prose = " ".join(prose(self.text).split())
        self.blocks = [block for _, block in FENCE.findall(self.text)]
        self.labels, self.pictures_taken = set(), set()
        page.set_viewport_size(WINDOW)

    def label(self, words):
        assert f"**{words}**" in self.prose, f"The tutorial does not name {words}."
        self.labels.add(words)
        return words

    def quoted(self, words):
        assert words in spans(self.text), f"The tutorial does not have `{words}`."
        return words

    def labels_not_met(self):
        return set(re.findall(r"\*\*(.+?)\*\*", self.prose)) - self.labels

    def pictures_not_taken(self):
        return set(re.findall(r"\.\./images/([\w-]+)\.png", self.text)) - self.pictures_taken

    def control(self, words, within="body"):
        area, name = self.page.locator(within), re.compile(rf"^\W*{re.escape(self.label(words))}\W*$")
        return area.get_by_role("button", name=name).or_(area.get_by_role("link", name=name)).first

    def presses(self, words, within="body"):
        self.control(words, within).click()

    def field(self, words):
        return self.page.get_by_role("main").get_by_label(re.compile(rf"^\s*{re.escape(self.label(words))}(?! per)"))

    def fills_in_the_table(self):
        for words, value in re.findall(r"^\| \*\*(.+?)\*\* \| `(.+?)` \|", self.text, re.MULTILINE):
            self.field(words).first.fill(value)

    def sees_the_state(self, words):
        expect(self.page.locator("#status [data-news=state]")).to_have_text(self.label(words))

    def takes(self, name, of=None, height=None):
        self.pictures_taken.add(name)
        take(of or self.page, self.pictures / f"{name}.png", height)


def take(subject, file, height=None):
    """Of a page or of an element, or of its top."""
    page = getattr(subject, "page", subject)
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur()")
    page.evaluate(
        "for (const each of document.querySelectorAll('html, textarea')) each.scrollTo({top: 0, behavior: 'instant'})"
    )
    box = {"x": 0, "y": 0} | WINDOW if subject is page else subject.bounding_box()
    page.screenshot(path=file, clip=box | {"height": height or box["height"]}, full_page=True, animations="disabled")


def sign_in(reader, portal, is_demo):
    if is_demo:
        reader.page.goto(portal.printed_link())
        return
    reader.page.goto(portal.url)
    reader.field("Login").fill(lab.ALICE)
    reader.field("Password").fill(lab.password(lab.ALICE))
    reader.presses("Sign in")
    expect(reader.page.get_by_role("heading", level=1)).to_have_text(reader.label("Register a cluster"))
    with reader.page.expect_navigation():
        reader.presses("Save")


def describe_the_job(reader):
    reader.presses("+ Job Submission")
    reader.presses("script", "main")
    reader.fills_in_the_table()
    reader.field("Script").fill(reader.blocks[0])
    expect(reader.page.locator("#checks")).to_contain_text("200 MB")


def first_job(reader):
    page, script = reader.page, reader.blocks[0]
    describe_the_job(reader)
    reader.takes("first-job-form", height=697)
    reader.presses("Submit")

    reader.sees_the_state("Completed")
    expect(reader.control("Output", "main")).to_have_attribute("aria-current", "page")
    expect(page.locator("#log")).to_contain_text(reader.quoted("step=10 savings=162.89"))
    expect(page.locator("#log")).to_contain_text(re.compile(r"^Hello from \S+\n"))
    reader.takes("first-job-output", height=520)
    reader.presses("Monitoring")
    page.get_by_role("link", name="savings", exact=True).click()

    reader.presses("Results", "main")
    expect(page.locator("figure", has_text="savings").locator("canvas")).to_be_visible()
    expect(page.locator("#live:not([hx-get])")).to_be_visible()
    expect(page.get_by_role("main")).to_contain_text("162.89")
    reader.takes("first-job-results", height=538)
    reader.presses("Files", "main")
    expect(page.get_by_role("link", name=re.compile(r"^[oe]\.\d+$"))).to_have_count(2)
    page.get_by_role("link", name=reader.quoted("answer.txt"), exact=True).click()
    expect(page.get_by_text(reader.quoted("You have 162.89"))).to_be_visible()

    reader.presses("Run again")
    expect(reader.field("Script")).to_have_value(re.compile(re.escape(script.strip())))
    reader.field("Script").fill(script.replace(reader.quoted("import time"), reader.quoted("import tyme")))
    reader.presses("Submit")
    reader.sees_the_state("Failed")
    expect(page.get_by_role("region", name="Diagnosis")).to_contain_text("No module named 'tyme'")
    reader.presses("Errors", "main")
    expect(page.locator("#log")).to_contain_text("Traceback")
    reader.takes("first-job-failed", height=560)

    reader.presses("Mend and retry")
    reader.field("Script").fill(reader.field("Script").input_value().replace("import tyme", "import time"))
    reader.presses("Submit")
    reader.sees_the_state("Completed")


def sweep(reader):
    page = reader.page
    describe_the_job(reader)
    page.locator("summary", has_text=reader.label("Sweep over a table")).click()
    page.locator("[name=sweep]").fill(reader.blocks[1])
    expect(page.locator("#sweep-rows")).to_contain_text(reader.quoted("Read as 7 tasks"))
    reader.takes("sweep-table", page.locator("section", has=page.locator("#sweep-rows")))
    reader.presses("Submit")

    expect(reader.control("Tasks", "main")).to_have_attribute("aria-current", "page")
    rows = page.locator(".tasks tbody tr")
    expect(rows.filter(has_text=reader.label("Completed"))).to_have_count(7)
    expect(page.locator("#live:not([hx-get])")).to_be_visible()
    reader.presses("distance", ".tasks")
    best = re.search(r"The angle of (\d+)° wins, with ([\d.]+) metres", reader.prose)
    expect(rows.first).to_contain_text(re.compile(rf"Completed\s+{best[1]}\s*.*{best[2]}"), use_inner_text=True)
    reader.takes("sweep-tasks", page.locator("form", has=page.locator(".tasks")))

    for words, column in {"Curves of": "height", "Plot": "distance", "against": "angle"}.items():
        reader.field(words).select_option(reader.quoted(column))
    reader.presses("Show")
    expect(page.locator("figcaption")).to_contain_text(["height", "distance against angle"])
    page.wait_for_load_state()
    reader.takes("sweep-charts", height=644)

    reader.field("Only rows where").fill(reader.quoted("distance > 50"))
    reader.presses("Show")
    expect(rows).to_have_count(3)
    with page.expect_download() as download:
        reader.presses("Export as CSV")
    exported = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    left = re.search(r"Three rows are left: (.+?)\.", reader.prose)[1]
    assert [row["angle"] for row in exported] == re.findall(r"\d+", left)

    reader.presses("Run again")
    expect(page.locator("#sweep-rows")).to_contain_text(reader.quoted("Read as 7 tasks"))


def jupyterlab(reader):
    page = reader.page
    reader.presses("Web applications")
    reader.presses("JupyterLab", "main")
    reader.fills_in_the_table()
    expect(page.locator("#checks")).to_contain_text("1 GB")
    reader.takes("jupyterlab-form")
    reader.presses("Launch")

    expect(page.locator("#sessions .badge")).to_have_text(reader.label("Ready"), timeout=150_000)
    reader.takes("jupyterlab-ready", height=316)
    with page.context.expect_page() as opened:
        reader.presses("Open")
    tab = opened.value
    tab.set_viewport_size(WINDOW)

    launcher = tab.get_by_role("tabpanel", name=reader.label("Launcher"))
    cards = launcher.locator(f".jp-LauncherCard[data-category={reader.label('Notebook')}]")
    cards.filter(has_text=reader.label("Python 3 (ipykernel)")).click(timeout=150_000)
    expect(tab.get_by_role("button", name="Python 3 (ipykernel) | Idle")).to_be_visible()
    tab.locator(".jp-Cell .cm-content:visible").fill(reader.blocks[0].strip())
    tab.keyboard.press("Shift+Enter")
    expect(tab.locator(".jp-OutputArea-output")).to_have_text(
        re.compile(rf"This runs on \S+\s+{reader.quoted('5050')}")
    )
    tab.keyboard.press("Control+s")
    tab.get_by_role("dialog").get_by_role("textbox").fill(reader.quoted("first.ipynb"))
    tab.get_by_role("dialog").get_by_role("button", name=reader.label("Rename")).click()
    expect(tab.locator(".lm-TabBar-tab.jp-mod-current")).to_contain_text("first.ipynb")
    reader.takes("jupyterlab-notebook", tab.locator("#jp-main-dock-panel"), height=250)
    tab.close()

    reader.presses("Stop")
    expect(page.locator("#sessions")).to_contain_text("You cancelled it.")
    reader.presses("Files")
    page.locator("[name=paths][value$='first.ipynb']").check()
    expect(reader.control("Open in JupyterLab", "#selected")).to_be_visible()


TUTORIALS = {"first-job": first_job, "sweep": sweep, "jupyterlab": jupyterlab}


def running_job(page, pictures):
    """The README's picture."""
    page.get_by_role("link", name="+ Job Submission").click()
    page.get_by_role("link", name="script", exact=True).click()
    for name, value in {"name": "flow", "cpus": "2", "walltime_seconds": "1h", "script": FLOW}.items():
        page.locator(f"#submit [name={name}]").fill(value)
    page.get_by_role("button", name="Submit", exact=True).click()
    expect(page.locator("#log")).to_contain_text("step=550")
    expect(page.locator("#status [data-news=state]")).to_have_text("Running")
    take(page, pictures / "job.png", height=580)


@contextmanager
def small_centre(portal, stage_root):
    """The lab's Slurm with three nodes. Nothing that a tutorial makes stays there."""
    site = sessions.site(stage_root=stage_root, allows_keys=False)
    [cluster] = site["clusters"]
    cluster["applications"] = [each for each in cluster["applications"] if each["name"] in ("script", "jupyterlab")]
    portal.import_site(site)
    portal.serve()
    try:
        yield
    finally:
        centre.end_jobs()
        centre.run_as(lab.ALICE, f"rm -rf {stage_root.format(user=lab.ALICE)} {{.,.ipynb_checkpoints}}/first*.ipynb")


def main():
    pictures = ROOT / "docs/images"
    expect.set_options(timeout=60_000)
    try:
        with (
            tempfile.TemporaryDirectory() as folder,
            Portal(Path(folder)) as portal,
            small_centre(portal, "/stage/{user}/jobs"),
            sync_playwright() as playwright,
        ):
            # Text without coloured fringes makes smaller files.
            browser = playwright.chromium.launch(executable_path=needs.chromium(), args=["--disable-lcd-text"])
            page = browser.new_context(locale="en-GB").new_page()
            page.on("dialog", lambda dialog: dialog.accept())
            sign_in(Newcomer(page, "first-job", pictures), portal, is_demo=False)
            for name, follow in TUTORIALS.items():
                follow(Newcomer(page, name, pictures))
            running_job(page, pictures)
    except pytest.skip.Exception as lack:
        sys.exit(f"Making the screenshots {lack}")


if __name__ == "__main__":
    main()
