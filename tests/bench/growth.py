"""How cost grows with what is stored, and what starting costs."""

import itertools
import statistics
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx

from tests.bench.rig import family_of, medians, memory_mib, report, timed, verdict
from tests.bench.stand_in import browser_of, seed, stand_in
from tests.support import lab, processes
from tests.support.waiting import until


@contextmanager
def new_portal(site=None, **settings):
    with (
        tempfile.TemporaryDirectory() as folder,
        processes.Portal(Path(folder), PORTAL_LOG_LEVEL="warning", **settings) as portal,
    ):
        portal.import_site(site or lab.site())
        yield portal


def fetch(browser, url, expected):
    answer = browser.get(url)
    assert expected in answer.text, (url, answer.status_code)


def history(database):
    with ExitStack() as stack:
        pages = []
        for own, others in ((100, 0), (100_000, 900_000)):
            server = stack.enter_context(processes.postgres()) if database == "PostgreSQL" else None
            portal = stack.enter_context(new_portal(**({"PORTAL_DATABASE_URL": server.url} if server else {})))
            seeded = seed(portal, "history", own=own, others=others)
            if server:  # As autovacuum would, within a minute.
                portal.run(
                    "manage",
                    "shell",
                    "-c",
                    "from django.db import connection; connection.cursor().execute('VACUUM ANALYZE')",
                )
            portal.serve()
            page = partial(partial, fetch, browser_of(portal, seeded))
            few = "relax-70000" if others else "relax-7"
            pages.append(
                {
                    "Monitoring": page("/jobs/", "relax-0<"),
                    "Search by id": page("/jobs/?search=70", "relax-70<"),
                    "Search by a name's start, few matches": page(f"/jobs/?search={few}", f">{few}<"),
                    "Search by an id that is not there": page("/jobs/?search=99999999", "No id or name starts so."),
                    "Search by a name's start, a seventh match": page("/jobs/?search=rel", "relax-70<"),
                    "The job page": page(f"/jobs/{seeded['job']}/", "Completed with"),
                }
            )
        for name in pages[0]:
            few, many = medians(pages[0][name], pages[1][name], runs=31)
            report(f"{name}, {database}", many, few, 2, verdict(1000 * many, 50, "ms"))
        [seconds] = medians(page("/jobs/?search=absent&inside=1", "No job matches."), runs=3)
        report(f"Search inside 100,000 names, {database}", seconds)


def stored_on_sqlite():
    history("SQLite")


def stored_on_postgresql():
    history("PostgreSQL")


def site_usage():
    with processes.postgres() as server, new_portal(PORTAL_DATABASE_URL=server.url) as portal:
        admin = seed(portal, "usage", jobs=10**6, users=5000)
        analyse = partial(
            portal.shell, "from django.db import connection; connection.cursor().execute('VACUUM ANALYZE')"
        )
        analyse()
        report(
            "Tally a million jobs, once",
            timed(lambda: portal.shell("from jobs.tasks import tally_ended_jobs as run; run()")),
        )
        analyse()
        portal.serve()
        [seconds] = medians(partial(fetch, browser_of(portal, admin), "/usage/?scope=site", "project"), runs=11)
        report("The site's usage page", seconds, note=verdict(1000 * seconds, 300, "ms"))


def arrays():
    with stand_in() as cluster, new_portal(cluster.site) as portal:
        users = [cluster.add_users(portal, 1, tasks=tasks)[0] for tasks in (1000, 10_000)]
        portal.serve()
        browsers = [browser_of(portal, user) for user in users]
        polls = [
            lambda browser=browser: browser.post("/api/v1/jobs/reload/").raise_for_status() for browser in browsers
        ]
        few, many = medians(*polls, runs=7)
        report("Poll an array of 10,000, against 1,000: no news", many, few, 12)
        turns = itertools.count()

        def start_some():
            turn = next(turns)
            cluster.list_jobs(users[turn % 2], (turn // 2 + 1) * users[turn % 2]["tasks"] // 50)

        few, many = medians(*polls, runs=7, before=start_some)
        report("The same, when 2% of its tasks have started", many, few, 12)
        pages = [
            partial(fetch, browser, f"/jobs/{user['jobs'][0][0]}/", "tasks are running")
            for browser, user in zip(browsers, users, strict=True)
        ]
        few, many = medians(*pages, runs=21)
        report("Its page", many, few, 2)


def starting():
    def shows_a_page(portal):
        with suppress(httpx.TransportError):
            return browser.get(f"{portal.url}/sign-in/", follow_redirects=True).is_success

    def seconds_to_a_page(portal):
        began, process = time.perf_counter(), portal.start("serve", "--port", portal.port)
        until(lambda: shows_a_page(portal), pause=0.02)
        return time.perf_counter() - began, process

    browser, firsts, laters = httpx.Client(timeout=60), [], []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as folder, processes.Portal(Path(folder)) as portal:
            for times in (firsts, laters):
                seconds, process = seconds_to_a_page(portal)
                times.append(seconds)
                time.sleep(3)
                memory = memory_mib(family_of(process))
                process.kill()
    for name, times in (("with no database yet", firsts), ("later", laters)):
        seconds = statistics.median(times)
        report(f"Start to the first page, {name}", seconds, note=verdict(seconds, 3, "s"))
    print(f"Memory at rest: {memory:.0f} MiB {verdict(memory, 150)}")
