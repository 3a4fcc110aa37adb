"""Submitting, reloading, and how soon a page shows an end."""

import itertools
import statistics
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.bench.rig import medians, report, shell, timed, verdict
from tests.support import lab, needs
from tests.support.waiting import until

ORDER = {"cluster": "gpu", "application": "script", "name": "bench"}
SCRIPT, INPUT = "#!/bin/bash\n#SBATCH --hold\ncat input\n", "1\n" * 2048
AN_HOUR_LATER = """
from datetime import timedelta
from django.utils import timezone
from jobs.models import Job, Watch
then = timezone.now() - timedelta(hours=1)
Job.objects.update(created_at=then, submitted_at=then)
Watch.objects.update(acted_at=then, changed_at=then, next_action_at=timezone.now() + timedelta(minutes=4))
"""


def clear_the_queue():
    lab.run_as("alice", "scancel --user=alice --name=bench")


def wait_for_no_jobs(rig):
    until(lambda: rig.api.post("jobs/reload/") and not rig.api.get("jobs/?state=active").json()["count"], 300, 3)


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
    report("Submit with two files, until the id is known", seconds, floor, 0.5 if rig.round_trip_ms >= 20 else 1.2)


def submitting_many(rig, count=500):
    for number in range(count):
        (rig.here / f"{number}.sh").write_text(SCRIPT)
    shell(f"scp -q {rig.ssh_options} {rig.here}/0.sh alice@{lab.HOST}:{rig.there}")
    floor = timed(f"{rig.ssh} 'cd {rig.there}; for n in $(seq {count}); do sbatch -J bench -p pequena 0.sh; done'")
    clear_the_queue()

    def by_portal():
        shell(f"cd {rig.here}; {rig.client} submit --each --application script --name bench [0-9]*.sh")
        until(lambda: rig.api.get("jobs/", params={"state": "held", "page_size": 1}).json()["count"] >= count, 600, 0.2)

    wait_for_no_jobs(rig)
    seconds = timed(by_portal)
    clear_the_queue()
    report(f"Submit {count} separate jobs with the client", seconds, floor, 1.5)


def reloading(rig, count=1000):
    def states():
        return {
            state: rig.api.get("jobs/", params={"state": state, "page_size": 1}).json()["count"]
            for state in ("held", "active")
        }

    wait_for_no_jobs(rig)
    for _ in range(count):
        rig.api.post("jobs/", json=ORDER | {"script": SCRIPT}).raise_for_status()
    until(lambda: states() == {"held": count, "active": count}, 900, pause=2)
    time.sleep(20)  # The polls that follow each submission thin out.
    floor, seconds = medians(
        f"{rig.ssh} squeue -u alice", lambda: rig.api.post("jobs/reload/").raise_for_status(), runs=21
    )
    listed = len(lab.run_as("alice", "squeue -h -t all -u alice").splitlines())
    clear_the_queue()
    report(f"Reload with {count:,} active jobs", seconds, floor, 1.2, f"{listed - count} ended ones were listed too")


def ending(rig, runs=3):
    """From the script's last line to the word in Chromium, by the one clock that they share."""
    script = "until [ -e go ]; do sleep 0.05; done; date +%s.%N >ended"
    lags = {"its page": [], "Monitoring": []}
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=needs.chromium()).new_context()
        context.add_cookies(
            [{"name": name, "value": value, "url": rig.portal.url} for name, value in rig.browser.cookies.items()]
        )
        page = context.new_page()
        for run, (place, own) in itertools.product(range(runs), lags.items()):
            url = f"jobs/{rig.api.post('jobs/', json=ORDER | {'script': script}).json()['id']}/"
            job = until(lambda url=url: (job := rig.api.get(url).json())["state"] == "running" and job, pause=0.5)
            rig.portal.shell(AN_HOUR_LATER)
            page.goto(f"{rig.portal.url}/{url if place == 'its page' else 'jobs/'}")
            time.sleep(11 + 3.3 * run)  # Past the look that opening a page asks for.
            Path(job["directory"], "go").touch()
            page.locator(
                f"[data-news=state], [data-news='{job['id'].replace('-', '')}']", has_text="Completed"
            ).wait_for()
            own.append(time.time() - float(Path(job["directory"], "ended").read_text()))
    for (place, own), target in zip(lags.items(), (3, 15), strict=True):
        note = f"worst {max(own):.1f} s {verdict(max(own), target, 's')}"
        report(f"A quiet job ends, until {place} shows it", statistics.median(own), note=note)
