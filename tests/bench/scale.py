"""A national centre on PostgreSQL and Redis: real SSH logins to the lab, and a stand-in for the scheduler."""

import itertools
import os
import random
import statistics
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from tests.bench.growth import new_portal
from tests.bench.pages import Pages
from tests.bench.rig import family_of, memory_mib, verdict
from tests.bench.stand_in import stand_in
from tests.support import needs, processes
from tests.support.waiting import until

JOBS_EACH = 20
SETTLES_IN, SECONDS_MEASURED = 25, 60
SSHD_LOG = Path("/var/log/hpclab/sshd-password.log")
BUSY = "SELECT count(*) FROM jobs_watch WHERE news_at > checked_at OR checked_at IS NULL"
COMMAND_TIMES = """
import time
from clusters import access
from clusters.models import Registration
times = []
for registration in Registration.objects.active():
    began = time.perf_counter()
    with access.connect(registration) as connection:
        connection.run("true")
    times.append(1000 * (time.perf_counter() - began))
times.sort()
print(f"A command on each, from another process: median {times[499]:.1f} ms, 99th percentile {times[989]:.1f} ms")
"""


def sshd_count(words):
    return SSHD_LOG.read_text(errors="replace").count(words)


def most_at_once(polls):
    steps = sorted([(began, 1) for _user, began, _ended in polls] + [(ended, -1) for _user, _began, ended in polls])
    return max(itertools.accumulate(step for _moment, step in steps))


def describe(name, process):
    family = family_of(process)
    threads = sum(len(list((each / "task").iterdir())) for each in family)
    return f"{name} {memory_mib(family):.0f} MiB and {threads} threads"


def cpu_seconds(process):
    ticks = Path("/proc", str(process.popen.pid), "stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def jobs_changing(cluster, pages, a_second):
    """Those of the users with open pages, so that each change is also shown. Yields their times."""
    done, chance, moments = threading.Event(), random.Random(1), []

    def change_jobs():
        began = time.time()
        while not done.wait(began + len(moments) / a_second - time.time()):
            user = chance.choice(pages.users)
            job = chance.choice([job for job in user["jobs"][2:] if job[0] not in cluster.ended])
            pages.expect(user, job[0], "Completed" if job[2] else "Running")
            cluster.move_on(user, job)
            moments.append(time.time())

    (changer := threading.Thread(target=change_jobs, daemon=True)).start()
    yield moments
    done.set()
    changer.join()


class Centre:
    def __init__(self, stack, user_count, squeue_seconds=0.05, limit=None, **settings):
        """With a `limit` on calls it is surveyed, as a site would be. Without, everyone is polled alone."""
        is_settled = limit is not None
        self.database, self.cluster = stack.enter_context(processes.postgres()), stack.enter_context(stand_in())
        broker = stack.enter_context(processes.redis(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        self.cluster.seconds, self.cluster.changes = squeue_seconds, {"allows_surveys": is_settled}
        self.cluster.changes |= {"max_calls_a_minute": limit} if is_settled else {}
        servers = {"PORTAL_DATABASE_URL": self.database.url, "PORTAL_BROKER_URL": broker.url}
        self.portal = stack.enter_context(new_portal(self.cluster.site, **servers, **settings))
        self.users = self.cluster.add_users(self.portal, user_count, JOBS_EACH, is_settled=is_settled)
        self.sql("ANALYZE")
        self.gateway = self.portal.gateway()

    def sql(self, statement):
        command = [needs.postgres_bin() / "psql", "-qAtc", statement, self.database.url]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def burst(self, who="true"):
        """Makes everyone due at once. Returns the polls a second, and how many users were polled twice."""
        until(lambda: self.sql(BUSY) == "0", 900, 0.5)
        start = time.time()
        self.sql(f"UPDATE jobs_watch SET next_action_at = now(), news_at = now() WHERE {who}")
        until(lambda: self.sql(BUSY) == "0", 900, 1)
        polls = [poll for poll in self.cluster.polls() if poll[1] > start]
        return len(polls) / (polls[-1][2] - polls[0][1]), len(polls) - len({poll[0] for poll in polls})

    def add_a_worker(self, cap):
        self.burst()
        alone = statistics.median(self.burst()[0] for _ in range(2))
        logins = sshd_count("Accepted publickey")
        self.portal.start("worker")
        rates, doubles = zip(*(self.burst() for _ in range(3)), strict=True)
        together = statistics.median(rates[-2:])
        gain = verdict(alone / together, 0.59, "to 1")
        print(f"Polls a second: {alone:.1f} by one worker, {together:.1f} by two {gain}")
        print(f"Doubled: {sum(doubles)} {verdict(sum(doubles), 0)}")
        print(f"Logins since the second worker: {sshd_count('Accepted publickey') - logins}")
        at_once = most_at_once(self.cluster.polls())
        print(f"Most polls at once on the cluster: {at_once} {verdict(at_once, cap)}")
        print(f"Tracebacks in the logs: {(count := self.portal.logs().count('Traceback'))} {verdict(count, 0)}")


def slow_scheduler():
    """Where a worker's threads are the limit, and neither the cluster's cap nor the cores."""
    print("\n100 users, a squeue of 1 s, 12 threads a worker, and a cap of 24", flush=True)
    with ExitStack() as stack:
        site = Centre(stack, 100, 1, PORTAL_WORKER_THREADS="12", PORTAL_CLUSTER_CONCURRENCY="24")
        site.portal.start("worker")
        site.portal.start("beat")
        site.add_a_worker(24)


def thousand_connections():
    print("\nOne gateway with 1,000 users' connections, each with a kept shell", flush=True)
    with ExitStack() as stack:
        site = Centre(stack, 1000, 0)
        print(describe("Without any", site.gateway))
        others, began = [site.portal.start("worker"), site.portal.start("beat")], time.time()
        until(lambda: len({poll[0] for poll in site.cluster.polls()}) == 1000, 900, pause=2)
        print(f"{describe('With all', site.gateway)}, after {time.time() - began:.0f} s")
        for process in others:
            process.kill()
        before = cpu_seconds(site.gateway)
        time.sleep(60)  # Each connection sends one keepalive in that time.
        print(f"Idle: {(cpu_seconds(site.gateway) - before) / 60:.1%} of a core")
        print(site.portal.shell(COMMAND_TIMES), end="")


def centre(user_count, rates, limit, **settings):
    print(f"\n{user_count} users, {user_count * JOBS_EACH:,} active jobs, {user_count // 5} open pages", flush=True)
    with ExitStack() as stack:
        site = Centre(stack, user_count, limit=limit, **settings)
        portal, cluster = site.portal, site.cluster
        processes = {"web": portal.serve(), "worker": portal.start("worker"), "gateway": site.gateway}
        portal.start("beat")
        began, pages = time.time(), Pages(portal, site.users[: user_count // 5])
        until(lambda: pages.opened == len(pages.users), 600, pause=1)
        site.burst(f"registration_id <= {pages.users[-1]['registration']}")  # So that these users are logged in.
        print(f"Pages opened and their users logged in after {time.time() - began:.0f} s: {pages}", flush=True)
        time.sleep(SETTLES_IN)

        for a_second in rates:
            with jobs_changing(cluster, pages, a_second) if a_second else nullcontext([]) as changes:
                time.sleep(SETTLES_IN if a_second else 0)
                pages.start_counting()
                began, used = time.time(), {name: cpu_seconds(each) for name, each in processes.items()}
                time.sleep(SECONDS_MEASURED)
                calls, count = cluster.calls_since(began), sum(moment > began for moment in changes)
                print(f"With {count} changes in {SECONDS_MEASURED} s: {pages}")
                print(f"    Polls, listings and other calls: {calls} {verdict(sum(calls), 6 + count)}")
                shares = (
                    f"{name} {(cpu_seconds(each) - used[name]) / SECONDS_MEASURED:.0%}"
                    for name, each in processes.items()
                )
                print(f"    Of a core: {', '.join(shares)}", flush=True)
        print("; ".join(describe(*each) for each in processes.items()))
        print(
            f"Database connections: {site.sql('SELECT count(*) FROM pg_stat_activity WHERE client_addr IS NOT NULL')}"
        )
        print(f"Tracebacks in the logs: {(count := portal.logs().count('Traceback'))} {verdict(count, 0)}")


def tenth_of_a_centre():
    centre(500, [0, 1], limit=120)


def whole_centre():
    centre(5000, [0, 5, 10, 20], limit=2000, PORTAL_CLUSTER_CONCURRENCY="8", PORTAL_MAX_CONNECTIONS="5000")
