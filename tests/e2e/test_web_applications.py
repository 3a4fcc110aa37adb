"""The shipped applications, in Chromium, on compute nodes that this machine cannot reach."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support import axe, centre, lab, needs, sessions
from tests.support.browsing import register
from tests.support.waiting import until

NOTEBOOK = {
    "cells": [{"cell_type": "code", "source": "", "metadata": {}, "outputs": [], "execution_count": None}],
    "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    "nbformat": 4,
    "nbformat_minor": 4,
}


@pytest.fixture
def folder(portal, page):
    portal.import_site(sessions.site())
    portal.serve()
    register(page, portal, lab.ALICE)
    folder = lab.new_folder(lab.ALICE)
    yield folder
    centre.end_jobs()
    shutil.rmtree(folder, ignore_errors=True)


def new_tab(page, link):
    with page.context.expect_page() as opened:
        link.click(timeout=150_000)
    return opened.value


def open_from_files(page, portal, folder, name, application):
    page.goto(f"{portal.url}/files/gpu/?path={folder}")
    page.locator(f"[name=paths][value$='{name}']").check()
    return new_tab(page, page.locator("#selected").get_by_role("link", name=f"Open in {application}"))


def launch_and_open(form):
    form.get_by_role("button", name="Launch").click()
    return new_tab(form, form.get_by_role("link", name="Open", exact=True))


def tells_of_keys(tab):
    told = []
    tab.on("response", lambda answer: answer.url.endswith("/in-use") and told.append(answer.status))
    until(lambda: tab.keyboard.press("Shift") or tab.wait_for_timeout(200) or told)
    assert told[0] == 204


def tcp_listeners(job_name):
    """That job's node, and alice's there. The agent has one."""
    node = centre.run("login", "squeue", "-ht", "R", "-u", lab.ALICE, "-n", job_name, "-o", "%N").strip()
    return node, centre.tcp_ports(node, lab.ALICE)


def test_a_notebook_is_opened_from_files_and_runs_a_cell(page, portal, folder):
    for name in ("a b#1.ipynb", "second.ipynb"):
        (folder / name).write_text(json.dumps(NOTEBOOK))
        shutil.chown(folder / name, lab.ALICE)
    form = open_from_files(page, portal, folder, "1.ipynb", "JupyterLab")
    expect(form.locator("#checks")).to_contain_text("it would start soonest in the queue")
    lab_tab = launch_and_open(form)
    expect(lab_tab.locator(".lm-TabBar-tab.jp-mod-current")).to_contain_text("a b#1.ipynb")
    expect(lab_tab.get_by_role("button", name="Python 3 (ipykernel) | Idle")).to_be_visible()
    lab_tab.locator(".jp-Cell .cm-content:visible").fill("import os; print(6 * 7, os.uname()[1])")
    lab_tab.keyboard.press("Shift+Enter")
    node = tcp_listeners("JupyterLab")[0]
    expect(lab_tab.locator(".jp-OutputArea-output")).to_have_text(f"42 {node}")
    # The kernel has one, on which its own children hand in their output with a secret. Its five channels have none.
    assert len(tcp_listeners("JupyterLab")[1]) == 2
    tells_of_keys(lab_tab)
    lab_tab.close()

    second = open_from_files(page, portal, folder, "second.ipynb", "JupyterLab")  # In the same session.
    expect(second.locator(".lm-TabBar-tab.jp-mod-current")).to_contain_text("second.ipynb")
    form.on("dialog", lambda dialog: dialog.accept())
    form.get_by_role("button", name="Stop").click()
    expect(form.locator("#sessions")).to_contain_text("You cancelled it.")


def test_a_folder_is_opened_in_vs_code_and_a_file_is_edited(page, portal, folder):
    lab.run_as(lab.ALICE, f"cd {folder}; mkdir 'my project'; echo before >'my project/notes.txt'")
    code = launch_and_open(open_from_files(page, portal, folder, "project", "VS Code"))
    code.get_by_role("button", name="Yes, I trust").click(timeout=120_000)
    code.get_by_role("treeitem", name="notes.txt").click()
    code.locator(".view-line", has_text="before").click()
    code.keyboard.press("End")
    code.keyboard.type(" and after")
    code.keyboard.press("Control+s")
    until(lambda: code.wait_for_timeout(100) or (folder / "my project/notes.txt").read_text() == "before and after\n")
    tells_of_keys(code)
    assert len(tcp_listeners("VS Code")[1]) == 1
    assert code.evaluate("fetch('/proxy/22/').then((answer) => answer.status)") == 403


def test_tensorboard_shows_the_folder_of_a_running_job(page, portal, folder):
    write = "from tensorboard.summary import Writer; w = Writer('run-1'); w.add_scalar('the_loss', 0.5, 1); w.close()"
    api = portal.api(lab.ALICE)
    job = sessions.launch(api, "script", script=f'{needs.apps()}/python -c "{write}"; sleep 600')
    page.goto(f"{portal.url}/jobs/{job['id']}/")
    board = launch_and_open(new_tab(page, page.get_by_role("link", name="TensorBoard on its folder")))
    until(lambda: "the_loss" in board.evaluate("fetch('/data/plugin/scalars/tags').then((answer) => answer.text())"))
    board.reload()
    expect(board.get_by_text("the_loss").first).to_be_visible()
    assert len(tcp_listeners("TensorBoard")[1]) == 1


def test_the_desktop_takes_keys_a_new_size_and_the_clipboard(page, portal, folder):
    terminal = folder / "terminal"
    terminal.write_text("#!/bin/sh\nopenbox &\nexec xterm -maximized -e 'echo $DISPLAY >started; exec bash --norc'\n")
    terminal.chmod(0o755)
    api = portal.api(lab.ALICE)
    assert api.put("clusters/gpu/setup-lines/", json={"setup_lines": f"export PORTAL_DESKTOP={terminal}"}).is_success
    page.goto(f"{portal.url}/submit/gpu/desktop/")
    page.get_by_label("Folder").fill(str(folder))
    desktop = launch_and_open(page)
    expect(desktop.locator("#news")).to_be_empty()

    def prints(command, expected):
        def has():
            desktop.locator("canvas").click(position={"x": 100, "y": 100})
            desktop.keyboard.type(f"{command} >printed\n")
            desktop.wait_for_timeout(300)
            return (folder / "printed").exists() and re.search(expected, (folder / "printed").read_text())

        until(has)

    until((folder / "started").exists)
    prints("echo Typed $HOSTNAME", "Typed cn")
    assert not axe.faults(desktop)
    tells_of_keys(desktop)
    desktop.set_viewport_size({"width": 901, "height": 600})
    prints("xwininfo -root", "Width: 901")
    desktop.get_by_role("button", name="Clipboard").click()
    desktop.locator("#clipboard-text").fill("from the laptop é")
    desktop.keyboard.press("Escape")
    prints("xclip -o -selection clipboard", "from the laptop é")
    desktop.keyboard.type("printf 'from the node' | xclip -selection clipboard\n")
    expect(desktop.locator("#clipboard-text")).to_have_value("from the node")

    node, listeners = tcp_listeners("Desktop")
    look = f"xwininfo -root -display {(folder / 'started').read_text().strip()} 2>&1; true"
    assert "Authorization required" in centre.run(node, "runuser", "-u", lab.BOB, "--", "sh", "-c", look)
    assert len(listeners) == 1
