"""Terminals and interactive jobs, in Chromium against the lab."""

import re

from playwright.sync_api import expect

from tests.support import lab
from tests.support.browsing import register
from tests.support.waiting import until


def types(page, line):
    expect(page.locator(".xterm-rows")).to_contain_text(f"{lab.ALICE}@")
    page.keyboard.insert_text(line)
    page.keyboard.press("Enter")


def test_an_interactive_job_prints_its_own_id_and_its_user_can_come_back_to_it(page, portal, stage_root):
    """The other schedulers differ only behind the socket, where tests/live tries them."""
    register(page, portal, lab.ALICE)
    page.get_by_role("link", name="+ Job Submission").click()
    page.get_by_role("link", name="script", exact=True).click()
    page.get_by_role("link", name="Interactive job").click()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_text("Say how long you need it")).to_be_visible()
    page.get_by_role("textbox", name="Wall time").fill("3h")
    expect(page.locator("#checks")).to_contain_text("pequena")
    expect(page.locator("#checks .refuse")).to_be_visible()
    page.get_by_role("textbox", name="Wall time").fill("0,5 h")
    expect(page.get_by_text("read as 30 min")).to_be_visible()
    page.get_by_role("button", name="Start").click()

    screen = page.locator(".xterm-rows")
    types(page, "echo id=$SLURM_JOB_ID.")
    expect(screen).to_contain_text(re.compile(r"id=\d+\."))
    own_id = re.search(r"id=(\d+)\.", screen.inner_text())[1]
    expect(page.locator("#status")).to_contain_text(re.compile("(29|30) min.* left"))
    page.reload()
    expect(screen).to_contain_text(f"id={own_id}.")

    page.get_by_role("link", name="Monitoring").click()
    row = page.get_by_role("row", name="interactive")
    expect(row).to_contain_text(re.compile(f"Running.*{own_id}", re.DOTALL))
    assert own_id in lab.run_as(lab.ALICE, "squeue -h -o %i").split()
    row.get_by_role("link").click()
    page.get_by_role("link", name="Go to its terminal").click()
    expect(screen).to_contain_text(f"id={own_id}.")

    portal.processes[0].popen.terminate()  # An open page attaches again by itself.
    expect(page.locator("#terminal-news")).to_contain_text("Trying again")
    portal.processes[0].popen.wait()
    portal.serve()
    expect(page.locator("#terminal-news")).to_be_hidden()
    types(page, "echo still=$SLURM_JOB_ID.")
    expect(screen).to_contain_text(f"still={own_id}.")
    types(page, "exit")
    expect(page.locator("#status")).to_contain_text("It ended when its shell did.")
    until(lambda: own_id not in lab.run_as(lab.ALICE, "squeue -h -o %i").split())


def test_a_terminal_opens_from_files_and_follows_its_window(page, portal, stage_root):
    folder = lab.new_folder(lab.ALICE)
    register(page, portal, lab.ALICE)
    page.goto(f"{portal.url}/files/gpu/?path={folder}")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open terminal here").click()
    address = opened.value.url
    opened.value.close()
    page.goto(address)
    screen = page.locator(".xterm-rows")
    types(page, "echo ação 日本 >note; top")
    expect(screen).to_contain_text("load average")
    page.keyboard.press("q")
    types(page, "clear; same=narrow; echo $COLUMNS >wide; printf '\\e[c'; read -d c; echo asked$((1+1))")
    expect(screen).to_contain_text("asked2")
    page.evaluate("location.hash = 'content'")  # As the skip link does.
    page.set_viewport_size({"width": 900, "height": 600})
    page.reload()  # The terminal's old question must not be answered into the shell.
    types(page, "echo $COLUMNS >$same; exit")
    expect(page.get_by_role("status").filter(has_text="The shell has ended.")).to_be_visible()
    assert (folder / "note").read_text() == "ação 日本\n"
    assert 60 < int((folder / "narrow").read_text()) < 90 < int((folder / "wide").read_text())
    page.keyboard.press("Control+Shift+F6")
    expect(page.get_by_label("Screen reader mode")).to_be_focused()
    lab.run_as(lab.ALICE, f"rm -r {folder}")


def test_a_connection_that_falls_silent_is_replaced(page, portal, stage_root):
    sockets = []
    page.route_web_socket(re.compile("/socket/"), lambda socket: sockets.append(socket.connect_to_server()))
    register(page, portal, lab.ALICE)
    page.clock.install()
    page.get_by_role("link", name="Terminal").click()
    types(page, "kept=4")
    sockets[0].on_message(lambda message: None)
    page.clock.fast_forward(30_000)
    until(lambda: page.wait_for_timeout(100) or len(sockets) > 1)
    expect(page.locator("#terminal-news")).to_be_hidden()
    types(page, "echo ${kept}2")
    expect(page.locator(".xterm-rows")).to_contain_text("42")
