"""The portal explains, in Chromium against the lab."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import lab, needs
from tests.support.browsing import open_form, register, submit, upload
from tests.support.researcher import TIME_IS_UP


@pytest.fixture
def on_slurm(page, portal):
    def start(**changes):
        needs.lab("slurm")
        portal.import_site(lab.site(stage_root=lab.new_stage_root(), **changes))
        portal.serve()
        register(page, portal, lab.ALICE)

    return start


def test_a_job_killed_at_its_time_limit_is_diagnosed_and_continued_to_success(page, portal):
    portal.serve("demo")
    page.goto(portal.printed_link())
    open_form(page, "script", "long")
    page.get_by_role("textbox", name="Wall time").fill("10m")
    script = f"cat checkpoint 2>&- && exit\necho resumed >checkpoint\n{TIME_IS_UP}"
    page.get_by_role("textbox", name="Script").fill(script)
    submit(page)
    expect(page.get_by_role("region", name="Diagnosis")).to_contain_text("time limit")
    expect(page.get_by_role("link", name="Run again with 20 min")).to_be_visible()
    assert page.title().startswith("Timed out: long")
    page.get_by_role("button", name="Continue").click()
    expect(page.locator("#status")).to_contain_text("Completed with exit code 0.")
    expect(page.locator("#log")).to_have_text("resumed")


def test_of_a_sweep_of_ten_only_the_two_rows_that_failed_run_again(page, on_slurm):
    on_slurm()
    open_form(page, "script", "sweep")
    page.get_by_role("textbox", name="Script").fill(
        'echo "$rate" >>runs\n[[ $rate != 7.5 && $rate != 10.5 || -e mended ]]'
    )
    page.get_by_text("Sweep over a table").click()
    table = "\ufeffMy runs\r\n\r\nseed;rate\r\n" + "".join(f"{n};{n},5\r\n" for n in range(1, 11))
    page.get_by_label("Upload a table").set_input_files(upload("runs.csv", table))
    expect(page.get_by_text("Read as 10 tasks")).to_be_visible()
    submit(page)
    expect(page.locator("#status")).to_contain_text("2 of 10 tasks failed.")
    expect(page.get_by_role("row").filter(has_text="10.5")).to_contain_text("Failed")
    folder = Path(page.locator("#folder").inner_text())
    (folder / "mended").touch()
    page.get_by_role("link", name="Run failed tasks again").click()
    submit(page)
    expect(page.locator("#status")).to_contain_text("All 2 tasks completed.")
    assert sorted((folder / "runs").read_text().split()[10:]) == ["10.5", "7.5"]


def test_the_form_follows_its_script_a_waiting_job_says_why_and_one_from_a_shell_appears(page, on_slurm):
    on_slurm(lists_shell_jobs=True)
    open_form(page, "script", "later")
    page.get_by_role("textbox", name="Script").fill(
        "#!/bin/bash\n#SBATCH -t 3:00:00\n#SBATCH --begin=now+1hour\nmodule load helo"
    )
    expect(page.get_by_role("textbox", name="Wall time")).to_have_value("3h")
    expect(page.get_by_text("from your script", exact=True)).to_be_visible()
    expect(page.locator("#gutter > div").nth(3)).to_contain_text("The nearest: hello")
    expect(page.locator("[data-misfit=pequena]")).to_contain_text("up to 2 h, not 3 h")
    page.get_by_role("link", name="Monitoring").click()
    page.go_back()
    expect(page.get_by_text("from your script", exact=True)).to_be_visible()
    page.get_by_role("textbox", name="Wall time").fill("1h")
    expect(page.get_by_text("overrides line 2 (3h)")).to_be_visible()
    page.get_by_role("button", name="Dry run").click()
    expect(page.locator("#dry-run")).to_contain_text("The scheduler would take it.")
    submit(page)
    expect(page.locator("#status")).to_contain_text("It is waiting for the start time that it was given.")
    expect(page.locator("#status")).to_contain_text("Estimated start:")

    name = lab.new_folder(lab.ALICE).name
    lab.run_as(lab.ALICE, f"sbatch -J {name} -p pequena --hold --wrap true")
    page.get_by_role("link", name="Monitoring").click()
    page.get_by_role("button", name="Reload").click()
    expect(page.get_by_role("row").filter(has_text=name)).to_contain_text("from a shell")
    for job in (name, "later"):
        page.get_by_label(f"Select: {job}").check()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("link", name=name).click()
    expect(page.locator("#status")).to_contain_text("You cancelled it.")
