"""Submitting, reloading, and how soon a page shows an end."""

import re
import statistics
import time

from playwright.sync_api import expect, sync_playwright

from tests.bench.rig import medians, report, shell, verdict
from tests.support import lab, needs
from tests.support.waiting import until

ORDER = {"cluster": "gpu", "application": "script", "name": "bench"}
SCRIPT, INPUT = "#!/bin/bash\n#SBATCH --hold\ncat input\n", "1\n" * 2048


def clear_the_queue():
    lab.run_as("alice", "scancel --name=bench")


def submitting(rig):
    (rig.here / "job.sh").write_text(SCRIPT)
    (rig.here / "input").write_text(INPUT)
    folder = rig.there / "by-hand"

    def by_portal():
        files = {"script_file": ("job.sh", SCRIPT), "files": ("input", INPUT)}
        assert rig.api.post("jobs/", data=ORDER, files=files, headers={"Prefer": "wait=30"}).json()["scheduler_id"]

    def pause():
        shell(f"rm -rf {folder}")
        time.sleep(0.3)  # For the worker to tidy up. The poll that follows may fall in either's turn.

    steps = [
        f"{rig.ssh} mkdir {folder}",
        f"scp -q {rig.ssh_options} {rig.here}/job.sh {rig.here}/input alice@{lab.HOST}:{folder}",
        f"{rig.ssh} 'cd {folder} && sbatch -J bench -p pequena job.sh'",
    ]
    floor, seconds = medians(" && ".join(steps), by_portal, runs=21, before=pause)
    clear_the_queue()
    report("Submit with two files, until the id is known", seconds, floor, 0.5 if rig.round_trip_ms >= 20 else 1.5)


def reloading(rig, count=1000):
    def states():
        return {
            state: rig.api.get("jobs/", params={"state": state, "page_size": 1}).json()["count"]
            for state in ("held", "active")
        }

    until(lambda: rig.api.post("jobs/reload/") and not states()["active"])
    for _ in range(count):
        rig.api.post("jobs/", json=ORDER | {"script": SCRIPT}).raise_for_status()
    until(lambda: states() == {"held": count, "active": count}, 900, pause=2)
    time.sleep(20)  # The polls that follow each submission thin out.
    floor, seconds = medians(
        f"{rig.ssh} squeue -u alice", lambda: rig.api.post("jobs/reload/").raise_for_status(), runs=21
    )
    listed = len(lab.run_as("alice", "squeue -h -t all -u alice").splitlines())
    clear_the_queue()
    report(f"Reload with {count:,} active jobs", seconds, floor, 2, f"{listed - count} ended ones were listed too")


def ending(rig, runs=5):
    """From the script's last line to the word in Chromium, by the one clock that they share."""
    lags = []
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=needs.chromium()).new_context()
        context.add_cookies(
            [{"name": name, "value": value, "url": rig.portal.url} for name, value in rig.browser.cookies.items()]
        )
        page = context.new_page()
        for run in range(runs):
            job = rig.api.post("jobs/", json=ORDER | {"script": f"sleep {5 + 2.3 * run}; date +%s.%N"}).json()
            page.goto(f"{rig.portal.url}/jobs/{job['id']}/")
            page.locator("#status", has_text="Completed with").wait_for(timeout=120_000)
            shown_at = time.time()
            expect(page.locator("#log")).to_have_text(re.compile(r"\d"))
            lags.append(shown_at - float(page.locator("#log").inner_text()))
    report(
        "A short job ends, until its page shows it",
        statistics.median(lags),
        note=f"worst {max(lags):.1f} s {verdict(max(lags), 3, 's')}",
    )
