"""Without a pointer or without eyes: the keyboard reaches everything, and a screen reader is told what matters."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import lab, needs
from tests.support.browsing import open_form, register, submit, upload

MOST_TABS = 150
# What is wrong with how the focus shows, if anything. A file input is shown by its label.
FOCUS_FAULT = """async () => {
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  const element = document.activeElement.closest(".file-button") ?? document.activeElement;
  if (element === document.body) return "";
  const name = element.outerHTML.slice(0, 120);
  if (getComputedStyle(element).outlineStyle === "none") return `No outline: ${name}`;
  const { left, top, width, height } = element.getClientRects()[0];
  return element.contains(document.elementFromPoint(left + width / 2, top + height / 2)) ? "" : `Covered: ${name}`;
}"""
# Collects all that enters a live region.
LISTEN = """window.heard = [];
new MutationObserver((changes) => {
  const live = "[aria-live], [role=status], [role=alert], [role=log]";
  for (const { target, addedNodes } of changes) {
    for (const node of addedNodes) {
      const alerts = node.matches?.("[role=alert]") ? [node] : [...(node.querySelectorAll?.("[role=alert]") ?? [])];
      for (const spoken of target.closest(live) ? [node] : alerts) heard.push(spoken.textContent.trim());
    }
  }
}).observe(document.body, { childList: true, subtree: true });"""


def tab_to(page, target, key="Tab"):
    expect(target).to_be_attached()
    for _ in range(MOST_TABS):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press(key)
        assert page.evaluate(FOCUS_FAULT) == ""
    pytest.fail(f"The keyboard does not reach {target}")


def press(page, target, key="Enter"):
    tab_to(page, target)
    page.keyboard.press(key)


def type_into(page, target, text):
    tab_to(page, target)
    page.keyboard.type(text)


def hears(page, text):
    expect(page.locator("#announcer")).to_contain_text(text)


@pytest.fixture
def folder(page, stage_root):
    page.emulate_media(reduced_motion="reduce")  # Scrolling ends at once.
    folder = lab.new_folder(lab.ALICE)
    lab.run_as(lab.ALICE, f"cd {folder}; echo 42 >input; printf '#!/bin/bash\\ncat input note\\n' >show.sh")
    yield folder
    shutil.rmtree(folder)


def test_from_signing_in_to_the_downloaded_output_by_keyboard_alone(page, portal, folder):
    page.set_viewport_size({"width": 1200, "height": 650})  # Low enough for Submit's bar to lie over the form.
    page.goto(portal.url)
    type_into(page, page.get_by_label("Login"), lab.ALICE)
    type_into(page, page.get_by_label("Password"), lab.password(lab.ALICE) + "\n")
    press(page, page.get_by_label("Follow my jobs"), "Space")
    with page.expect_navigation():
        press(page, page.get_by_role("button", name="Save"))
    press(page, page.get_by_role("link", name="Skip to the content"))
    press(page, page.get_by_role("link", name="gpuserial"))

    type_into(page, page.get_by_label("Job name"), "keys")
    with page.expect_file_chooser() as chooser:
        press(page, page.get_by_label("Upload job files"), "Space")
    chooser.value.set_files(upload("note", "typed\n"))
    hears(page, "note, Uploaded")
    press(page, page.get_by_role("link", name=folder.name))
    expect(page.locator(".trail [aria-current]")).to_have_text(folder.name)
    expect(page.locator(".browser:focus-within")).to_be_visible()
    press(page, page.get_by_role("button", name="Add input to the job files"))
    press(page, page.get_by_role("button", name="Use show.sh as the script"))
    press(page, page.get_by_role("button", name="Dry run"))
    expect(page.locator("#dry-run")).to_contain_text("would take it")
    expect(page.get_by_role("button", name="Dry run")).to_be_focused()
    tab_to(page, page.get_by_role("button", name="Submit", exact=True), "Shift+Tab")
    page.keyboard.press("Enter")

    expect(page.locator("#status")).to_contain_text("Completed")
    with page.expect_download() as download:
        press(page, page.get_by_role("link", name="Download"))
    assert re.fullmatch(r"o\.\d+", download.value.suggested_filename)
    assert Path(download.value.path()).read_text() == "42\ntyped\n"


def test_the_selections_bar_never_covers_the_focus_and_a_closed_preview_gives_it_back(page, portal, folder):
    lab.run_as(lab.ALICE, f"cd {folder}; touch n{{10..39}}")
    register(page, portal, lab.ALICE)
    page.goto(f"{portal.url}/files/gpu/?path={folder}")
    press(page, page.get_by_label("Select: input"), "Space")
    press(page, page.get_by_role("link", name="show.sh"))
    press(page, page.get_by_role("button", name="Close the preview"))
    expect(page.get_by_role("link", name="show.sh")).to_be_focused()


def test_an_applications_file_field_can_be_picked_as_well_as_dragged(page, portal):
    needs.lab("slurm")
    portal.import_site(lab.site("applications", stage_root=lab.new_stage_root()))
    portal.serve()
    folder = lab.new_folder(lab.ALICE)
    lab.run_as(lab.ALICE, f"cd {folder}; touch solver mesh")
    register(page, portal, lab.ALICE)
    open_form(page, "mpi", "picked")
    page.get_by_role("link", name=folder.name).click()
    page.locator("tr[data-path$='/solver'] summary").press("Enter")
    page.get_by_role("button", name="Use solver for Program").press("Enter")
    page.locator("tr[data-path$='/mesh']").drag_to(page.get_by_role("textbox", name="Input file"))
    expect(page.get_by_role("textbox", name="Program")).to_have_value(str(folder / "solver"))
    expect(page.get_by_role("textbox", name="Input file")).to_have_value(str(folder / "mesh"))
    expect(page.get_by_role("button", name="as the script")).to_have_count(0)
    shutil.rmtree(folder)


def test_changes_of_state_are_announced_once_and_log_lines_never(page, portal, stage_root):
    register(page, portal, lab.ALICE)
    open_form(page, "gpuparalela", "spoken")
    script = "#!/bin/bash\nuntil [ -e go ]; do echo line; sleep 0.5; done"
    with page.expect_response(lambda answer: "until" in (answer.request.post_data or "")):
        page.get_by_role("textbox", name="Script").fill(script)
    page.evaluate(LISTEN)
    page.get_by_label("CPUs (2 to 10)").fill("11")
    hears(page, "not 11")
    for memory in ("1G", "2G"):
        page.get_by_label("Memory").fill(memory)
        expect(page.locator("#checks")).to_contain_text(f"{memory[0]} G")
    assert len(page.evaluate("heard")) == 1
    page.get_by_label("CPUs (2 to 10)").fill("2")
    page.get_by_label("Memory").fill("")
    submit(page)

    expect(page.locator("#status")).to_contain_text("Running")
    page.evaluate(LISTEN)
    page.locator("#folder").focus()
    monitoring = page.context.new_page()
    monitoring.goto(f"{portal.url}/jobs/")
    expect(page.locator("#log")).to_contain_text("line " * 6)
    Path(page.locator("#folder").inner_text(), "go").touch()
    hears(page, "Completed")
    assert page.evaluate("heard") == ["spoken, Completed"]
    expect(page.locator("#folder")).to_be_focused()

    monitoring.get_by_role("button", name="Reload").press("Enter")
    hears(monitoring, "spoken, Completed")
    expect(monitoring.get_by_role("button", name="Reload")).to_be_focused()
