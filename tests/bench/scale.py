"""A national centre on PostgreSQL and Redis: real SSH logins to the lab, and a stand-in for the scheduler."""

import itertools
import os
import random
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.bench.growth import new_portal
from tests.bench.pages import Pages
from tests.bench.rig import family_of, memory_mib, verdict
from tests.bench.stand_in import stand_in
from tests.support import needs, processes
from tests.support.waiting import until

JOBS_EACH = 20
QUIET_SECONDS = 400  # Since anything changed, so that polls are about 100 s apart and not yet 240.
SECONDS_MEASURED = 120
SSHD_LOG = Path("/var/log/hpclab/sshd-password.log")
BUSY = "SELECT count(*) FROM jobs_watch WHERE next_action_at < now() OR lease IS NOT NULL"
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


def gaps(polls, users):
    """Between one user's polls, each with the longest that the portal's own rule allows."""
    moments = defaultdict(list)
    for user, began, _ended in polls:
        moments[user].append(began)
    pairs = [(user, *pair) for user, own in moments.items() for pair in itertools.pairwise(own)]
    return [(later - earlier, min((earlier - users[user]["quiet_since"]) / 5, 240)) for user, earlier, later in pairs]


def describe(name, process):
    family = family_of(process)
    threads = sum(len(list((each / "task").iterdir())) for each in family)
    return f"{name} {memory_mib(family):.0f} MiB and {threads} threads"


def cpu_seconds(process):
    ticks = Path("/proc", str(process.popen.pid), "stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def stall_downloads(portal, users, file, stack):
    """Clients that take the first bytes and then no more."""
    for user in users:
        client = stack.enter_context(socket.create_connection(("127.0.0.1", portal.port)))
        headers = f"Host: localhost\r\nCookie: hpcportal_session={user['session']}"
        client.sendall(f"GET /files/gpu/download/?path={file} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert client.recv(100).startswith(b"HTTP/1.1 200")


@contextmanager
def jobs_starting(cluster, a_second):
    done, chance = threading.Event(), random.Random(1)

    def start_jobs():
        while not done.wait(1 / a_second):
            user = chance.choice(cluster.users)
            chance.choice([job for job in user["jobs"] if not job[2]])[2] = time.strftime(
                "%Y-%m-%dT%H:%M:%S", time.gmtime()
            )
            cluster.list_jobs(user)

    threading.Thread(target=start_jobs, daemon=True).start()
    yield
    done.set()


class Centre:
    def __init__(self, stack, user_count, squeue_seconds=0.05, **settings):
        self.database, self.cluster = stack.enter_context(processes.postgres()), stack.enter_context(stand_in())
        broker = stack.enter_context(processes.redis(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        self.cluster.seconds = squeue_seconds
        servers = {"PORTAL_DATABASE_URL": self.database.url, "PORTAL_BROKER_URL": broker.url}
        self.portal = stack.enter_context(new_portal(self.cluster.site, **servers, **settings))
        self.users = self.cluster.add_users(self.portal, user_count, JOBS_EACH, quiet_seconds=QUIET_SECONDS)
        self.gateway = self.portal.gateway()

    def sql(self, statement):
        command = [needs.postgres_bin() / "psql", "-qAtc", statement, self.database.url]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def burst(self):
        """Makes everyone due at once. Returns the polls a second, and how many users were polled twice."""
        until(lambda: self.sql(BUSY) == "0", 300, 0.5)
        start = time.time()
        self.sql("UPDATE jobs_watch SET next_action_at = now(), changed_at = now() - interval '1 day'")
        until(lambda: self.sql(BUSY) == "0", 300, 1)
        polls = [poll for poll in self.cluster.polls() if poll[1] > start]
        return len(polls) / (polls[-1][2] - polls[0][1]), len(polls) - len({poll[0] for poll in polls})

    def add_a_worker(self, cap):
        self.burst()
        alone = statistics.median(self.burst()[0] for _ in range(2))
        logins = sshd_count("Accepted publickey")
        self.portal.start("worker")
        rates, doubles = zip(*(self.burst() for _ in range(6)), strict=True)
        together = statistics.median(rates[-2:])
        print(
            f"Polls a second: {alone:.1f} by one worker, {together:.1f} by two {verdict(alone / together, 0.9, 'to 1')}"
        )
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


def centre(user_count):
    print(f"\n{user_count} users, {user_count * JOBS_EACH:,} active jobs, {user_count * 2 // 5} open pages", flush=True)
    with ExitStack() as stack:
        site = Centre(stack, user_count)
        portal, cluster, users, sql = site.portal, site.cluster, site.users, site.sql
        logins, dropped, began = sshd_count("Accepted publickey"), sshd_count("drop connection"), time.time()
        web, worker = portal.serve(), portal.start("worker")
        portal.start("beat")
        until(lambda: len({poll[0] for poll in cluster.polls()}) == user_count, 600, pause=1)
        dropped = sshd_count("drop connection") - dropped
        print(
            f"Start with all due: polled in {time.time() - began:.0f} s; sshd dropped {dropped} {verdict(dropped, 0)}"
        )

        pages = Pages(portal, users[: user_count * 2 // 5])
        pages.keep_open(45)
        print(f"Pages opened: {pages}")
        logins_before, began = sshd_count("Accepted publickey"), time.time()
        pages.keep_open(SECONDS_MEASURED)
        polls = cluster.polls()
        ending = [(number, time.time(), None) for number in range(user_count)]  # A poll that is overdue counts too.
        spans = gaps([poll for poll in polls if poll[1] > began - 60] + ending, users)
        unpolled = user_count - len({poll[0] for poll in polls if poll[1] > began})
        print(f"Pages for {SECONDS_MEASURED} s: {pages.judged()}")
        count, latest = sum(poll[1] > began for poll in polls), max(gap - allowed for gap, allowed in spans)
        print(f"Polls: {count}; latest {latest:+.1f} s against its interval {verdict(latest, 5, 's')}")
        print(f"Users not polled: {unpolled} {verdict(unpolled, 0)}")
        meanwhile = sshd_count("Accepted publickey") - logins_before
        print(f"Logins: {logins_before - logins} before, {meanwhile} meanwhile {verdict(meanwhile, 0)}")
        connections = sql("SELECT count(*) FROM pg_stat_activity WHERE client_addr IS NOT NULL")
        print(f"{describe('Web', web)}; {describe('worker', worker)}; {describe('gateway', site.gateway)}")
        print(f"Database connections: {connections}")

        subprocess.run(["truncate", "-s", "10G", cluster.folder / "large"], check=True)
        with ExitStack() as downloads:
            stall_downloads(portal, users[-user_count // 5 :], cluster.folder / "large", downloads)
            pages.keep_open(30)
            print(f"Pages beside {user_count // 5} stalled downloads: {pages.judged()}")
            print(f"{describe('Web', web)}; {describe('gateway', site.gateway)}")

        with jobs_starting(cluster, user_count / 500):
            pages.keep_open(90)  # Until polls have found the first of them.
            began = time.time()
            pages.keep_open(60)
        rate = sum(poll[1] > began for poll in cluster.polls()) / (time.time() - began)
        print(f"With {user_count / 500:g} jobs starting a second, at {rate:.1f} polls a second: {pages.judged()}")

        site.add_a_worker(4)


def tenth_of_a_centre():
    centre(50)


def whole_centre():
    centre(500)
