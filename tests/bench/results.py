"""Reading results, and the pages meanwhile. The logs are written here, and read over the lab's sshd."""

import time
from functools import partial

from tests.bench.growth import fetch, new_portal
from tests.bench.rig import medians, report, shell, timed
from tests.bench.stand_in import browser_of, stand_in
from tests.support.waiting import until

EPOCHS = "".join(f"epoch={n} loss={1 / n:.4f}\n" for n in range(1, 31))
BLOCK = "".join(f"2027-01-01 12:00:00 INFO step={n} loss=0.{n:06} rate=0.001, reading a batch\n" for n in range(14_000))


def start(cluster, user, indices):
    """As the wrapper would have."""
    job_id, number, _started = user["jobs"][-1]
    control = cluster.folder / ".portal" / job_id.replace("-", "")
    (control / "run.1").symlink_to(number)
    for index in indices:
        suffix = "" if index is None else f".{index}"
        log = control / f"output{suffix}"
        log.write_text(EPOCHS + f"accuracy: 0.{index or 0}\n")
        (control / f"exit{suffix}").write_text(f"started 1 node01\nstdout 1 {log}\n")
    return job_id, log


def results_of_an_array():
    with stand_in() as cluster, new_portal(cluster.site) as portal:
        users = [cluster.add_users(portal, 1, tasks=tasks)[0] for tasks in (1000, 10_000)]
        portal.serve()
        pages = []
        for user in users:
            browser, (job_id, _log) = browser_of(portal, user), start(cluster, user, range(user["tasks"]))
            cluster.list_jobs(user, user["tasks"])
            browser.post("/api/v1/jobs/reload/").raise_for_status()
            table = partial(browser.get, f"/jobs/{job_id}/")
            seconds = timed(lambda table=table: until(lambda: 'class="result"' in table().text, 600, 0.5))
            report(f"First reading of {user['tasks']:,} tasks with 31 lines each", seconds)
            pages.append(partial(partial, fetch, browser, expected='class="result"'))
            user["url"] = f"/jobs/{job_id}/"
        for name, query in {"Their table": "", "Sorted and plotted": "?sort=-accuracy&x=loss&y=accuracy"}.items():
            few, many = medians(*(page(user["url"] + query) for page, user in zip(pages, users, strict=True)), runs=11)
            report(f"{name}: 10,000 tasks, against 1,000", many, few, None if query else 2)


def results_of_a_long_log(gigabytes=10):
    with stand_in() as cluster, new_portal(cluster.site) as portal:
        [user] = cluster.add_users(portal, 1, jobs_each=2)
        portal.serve()
        browser, (job_id, log) = browser_of(portal, user), start(cluster, user, [None])
        page = partial(fetch, browser, f"/jobs/{job_id}/?tab=results", "Results")
        until(lambda: browser.get(f"/api/v1/jobs/{job_id}/").json()["results"])
        [before] = medians(page, runs=21)
        (block := log.with_name("block")).write_text(BLOCK)
        shell(f"for n in $(seq {gigabytes * 10**9 // len(BLOCK)}); do cat {block}; done >>{log}")
        began = time.perf_counter()
        until(lambda: "still to be read" in browser.get(f"/jobs/{job_id}/?tab=results").text)
        report(f"A job's page while {gigabytes} GB are read, against before", *medians(page, runs=51), before, 2)
        time.sleep(60)
        left = int(
            portal.shell("from jobs.models import Reader; print(Reader.objects.get(bytes_left__gt=0).bytes_left)")
        )
        print(
            f"With numbers in every line, {(log.stat().st_size - left) / 1e6 / (time.perf_counter() - began):.0f} MB/s"
        )
