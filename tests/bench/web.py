"""Web applications, against `ssh -L` to the same program's socket."""

import json
import os
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from secrets import token_hex

import yaml
from playwright.sync_api import sync_playwright

from tests.bench.rig import family_of, medians, memory_growth, memory_mib, report, rig, verdict
from tests.support import lab, needs, sessions
from tests.support.sessions import Visitor
from tests.support.waiting import free_port, listens, until


def offer_applications(portal):
    document = {"clusters": [{"name": "gpu", "applications": sessions.applications(["pequena"])[1:]}]}
    portal.run("site", "import", "-", stdin=yaml.safe_dump(document))


@contextmanager
def both_ways(ready, application):
    """The origins of `ssh -L` and of the portal, and the header that the latter needs."""
    offer_applications(ready.portal)
    job, port = sessions.once_ready(ready.api, sessions.launch(ready.api, application)), free_port()
    socket = max(Path("/tmp").glob("hpcportal-*/socket"), key=lambda each: each.stat().st_mtime)
    # With a terminal, and to a TCP port: otherwise ssh holds small packets back for 40 ms.
    relay = f"socat -b 262144 TCP-LISTEN:{port},bind=127.0.0.1,fork,nodelay UNIX-CONNECT:{socket}"
    own = ["ssh", "-o", "ControlPath=none", "-qtt", "-L", f"{port}:127.0.0.1:{port}", *ready.ssh.split()[1:], relay]
    asking = {"SSH_ASKPASS": str(ready.here / "askpass"), "SSH_ASKPASS_REQUIRE": "force"}
    ssh = subprocess.Popen(own, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=os.environ | asking)
    until(lambda: listens(port) and lab.run_as("alice", f"ss -Htln sport = {port}"))
    bearer = {"Authorization": ready.api.headers["Authorization"]}
    yield job, Visitor(f"http://127.0.0.1:{port}"), Visitor(sessions.link(ready.api, job), **bearer)
    ssh.kill()
    sessions.stop_all(ready.api)


def jupyterlab(ready):
    with both_ways(ready, "jupyterlab") as (job, *ways), ExitStack() as held:
        kernels = [way.post("/api/kernels").json()["id"] for way in ways]
        pairs = zip(ways, kernels, strict=True)
        sockets = [held.enter_context(way.connects(f"/api/kernels/{kernel}/channels")) for way, kernel in pairs]
        floor, seconds = medians(*(lambda socket=socket: execute(socket, "1") for socket in sockets), runs=301)
        report("A kernel's round trip", seconds, floor, note=verdict(1000 * (seconds - floor), 3, "ms more"))

        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=needs.chromium())

            def first_load(url):
                with browser.new_context() as context:
                    page, began = context.new_page(), time.perf_counter()
                    page.goto(url)
                    page.locator(".jp-LauncherCard").first.wait_for()
                    return time.perf_counter() - began

            turns = [(first_load(ways[0].origin), first_load(sessions.link(ready.api, job))) for _ in range(8)]
        floor, seconds = map(statistics.median, zip(*turns[1:], strict=True))
        report("JupyterLab's first load", seconds, floor, 1.2)


def web_download(ready):
    with both_ways(ready, "on-a-socket") as (_job, by_ssh, by_portal), memory_growth(ready.portal.processes[0]) as peak:
        curl = f"{ready.curl} -o /dev/null -H 'Host: %s' '%sflood?mib=1024'"
        ways = (curl % (way.parts.netloc, f"{way.base_url}/") for way in (by_ssh, by_portal))
        floor, seconds = medians(*ways, runs=3)
    report("Download 1 GiB from a session", seconds, floor, 1.5, f"{peak[0]:.0f} MiB more memory")


def readiness(ready):
    """From the moment at which the program listens, by its own word."""
    offer_applications(ready.portal)

    def delay(is_offered, pause):
        job = sessions.launch(ready.api, "mirror")
        until(lambda: is_offered(job), pause=pause)
        seen_at, listened_at = time.time(), ready.api.get(f"jobs/{job['id']}/output/").text.split()[1]
        sessions.stop_all(ready.api)
        return seen_at - float(listened_at)

    def in_the_api(job):
        return ready.api.get(f"jobs/{job['id']}/").json()["web"]["state"] == "ready"

    def on_the_card(job):
        return f"{job['id']}/open/" in ready.browser.get("/apps/", headers={"HX-Request": "true"}).text

    for name, is_offered, pause in [("in the API", in_the_api, 0.1), ("on the card", on_the_card, 1)]:
        worst = max(delay(is_offered, pause) for _ in range(8))
        report(f"Open is offered {name}, worst of 8", worst, note=verdict(worst, 2, "s"))


def many_sessions(count=200, seconds=30):
    """All are one user's and run without a scheduler, since the lab has 16 CPUs to give."""
    with rig(scheduler="direct") as ready, ExitStack() as held, ThreadPoolExecutor(count) as threads:
        offer_applications(ready.portal)
        held.callback(
            until, lambda: not ready.api.get("jobs/?state=active").json()["count"] or sessions.stop_all(ready.api)
        )
        jobs = []
        while len(jobs) < count:
            batch = [sessions.launch(ready.api, "on-a-socket", walltime_seconds=3600) for _ in range(10)]
            jobs += [sessions.once_ready(ready.api, job) for job in batch]
        # Each wrapper samples its job's memory with `ps`, which 200 would do on nodes of their own.
        until(lambda: lab.run_as("alice", "pkill -x sleep; sleep 1; pgrep -u alice -xc 'sleep|ps' || true") == "0\n")
        family = family_of(ready.portal.processes[0])
        before = memory_mib(family)
        visitors = [Visitor.by_link(sessions.link(ready.api, job)) for job in jobs]
        sockets = [held.enter_context(visitor.connects()) for visitor in visitors]

        def use(number):
            """A message a second, and a request every five."""
            time.sleep(5 * number / count)
            waits = []
            for second in range(seconds):
                began = time.perf_counter()
                sockets[number].send("x" * 200)
                sockets[number].recv(60)
                waits.append(("message", time.perf_counter() - began))
                if second % 5 == 0:
                    visitors[number].get("/").raise_for_status()
                    waits.append(("request", time.perf_counter() - began - waits[-1][1]))
                time.sleep(max(0, 1 - (time.perf_counter() - began)))
            return waits

        spent, began = cpu_seconds(family), time.monotonic()
        waits = [wait for each in threads.map(use, range(count)) for wait in each]
        share = (cpu_seconds(family) - spent) / (time.monotonic() - began)
        for kind in ("message", "request"):
            times = [wait for name, wait in waits if name == kind]
            worst = statistics.quantiles(times, n=20)[-1]
            report(f"{count} open sessions: a {kind}", statistics.median(times), note=f"95%: {1000 * worst:.1f} ms")
        print(f"    The portal takes {share:.0%} of a core, and {memory_mib(family) - before:.0f} MiB more.")


def cpu_seconds(family):
    ticks = sum(sum(map(int, (each / "stat").read_text().rpartition(")")[2].split()[11:13])) for each in family)
    return ticks / os.sysconf("SC_CLK_TCK")


def execute(socket, code):
    """What a kernel prints."""
    header = {"msg_id": (number := token_hex()), "msg_type": "execute_request", "version": "5.3"}
    header |= {"session": "s", "username": "", "date": "2020-01-01T00:00:00Z"}
    content = {"code": code, "silent": False, "store_history": False}
    socket.send(
        json.dumps({"header": header, "parent_header": {}, "metadata": {}, "content": content, "channel": "shell"})
    )
    printed = ""
    while True:
        message = json.loads(socket.recv(120))
        if message["parent_header"].get("msg_id") == number:
            printed += message["content"].get("text", "")
            if message["content"].get("execution_state") == "idle":
                return printed
