"""A portal and an OpenSSH ControlMaster, both logged in to the lab as alice over the same link."""

import statistics
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.support import lab, processes
from tests.support.processes import Portal
from tests.support.relay import Relay
from tests.support.terminal import signed_in_browser

MISSED = []


@dataclass
class Rig:
    portal: Portal
    api: httpx.Client
    browser: httpx.Client
    ssh_options: str
    here: Path  # On the user's own computer.
    there: Path  # On the cluster.
    round_trip_ms: int

    @property
    def ssh(self):
        return f"ssh {self.ssh_options} alice@{lab.HOST}"

    @property
    def curl(self):
        return f"curl -sSf -H 'Authorization: {self.api.headers['Authorization']}' -H Expect:"

    @property
    def client(self):
        token = self.api.headers["Authorization"].split()[1]
        return f"PORTAL_URL={self.portal.url} PORTAL_TOKEN={token} {processes.HPCPORTAL}"

    def files_url(self, route, path):
        return f"'{self.portal.url}/api/v1/clusters/gpu/files/{route}/?path={path}'"


def shell(command):
    subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL)


def timed(work):
    began = time.perf_counter()
    shell(work) if isinstance(work, str) else work()
    return time.perf_counter() - began


def medians(*works, runs, before=lambda: None):
    """In turn, so that each meets the same weather, after one run that is not counted."""
    rounds = [[before() or timed(work) for work in works] for _ in range(runs + 1)]
    return [statistics.median(seconds) for seconds in zip(*rounds[1:], strict=True)]


def verdict(figure, at_most, unit=""):
    if figure > at_most:
        MISSED.append(figure)
    return f"(at most {f'{at_most} {unit}'.strip()}: {'met' if figure <= at_most else 'MISSED'})"


def report(name, seconds, floor=None, at_most=None, note=""):
    figures = f"{1000 * seconds:9.1f} ms"
    if floor:
        figures += f" against {1000 * floor:9.1f} ms {seconds / floor:6.2f} x"
        figures += "" if at_most is None else f" {verdict(seconds / floor, at_most)}"
    print(f"{name:<52}{figures} {note}".rstrip(), flush=True)


def family_of(process):
    children = subprocess.run(["pgrep", "-g", str(process.popen.pid)], capture_output=True, text=True).stdout
    return [Path("/proc", pid) for pid in children.split()]


def memory_mib(family):
    """Proportional set size, so that what a forked process shares is counted once."""
    lines = [line for each in family for line in (each / "smaps_rollup").read_text().splitlines()]
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024


@contextmanager
def memory_growth(process):
    """Yields a list that ends up holding the highest growth, in MiB."""
    family, done = family_of(process), threading.Event()
    before, peak = memory_mib(family), [0]

    def watch():
        while not done.wait(0.25):
            peak[0] = max(peak[0], memory_mib(family) - before)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def production_settings(stack):
    broker = stack.enter_context(processes.redis(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
    return {"PORTAL_DATABASE_URL": stack.enter_context(processes.postgres()).url, "PORTAL_BROKER_URL": broker.url}


@contextmanager
def rig(round_trip_ms=0, is_production=False, **site):
    with ExitStack() as stack:
        here, there = Path(stack.enter_context(tempfile.TemporaryDirectory())), lab.new_folder("alice")
        stack.callback(shell, f"rm -rf {there}")
        port = stack.enter_context(Relay(round_trip_ms / 1000)).port if round_trip_ms else lab.PORT
        portal = stack.enter_context(
            Portal(here, PORTAL_LOG_LEVEL="warning", **production_settings(stack) if is_production else {})
        )
        portal.import_site(lab.site(port=port, stage_root=str(there / "stage"), **site))
        if is_production:
            portal.gateway(), portal.start("worker"), portal.start("beat")
        portal.serve()

        (here / "known_hosts").write_text(f"[{lab.HOST}]:{port} {lab.host_key()}\n")
        (here / "askpass").write_text(f"#!/bin/sh\necho {lab.password('alice')}\n")
        (here / "askpass").chmod(0o700)
        options = f"-F none -o Port={port} -o ControlPath={here}/master -o UserKnownHostsFile={here}/known_hosts"
        log_in = f"ssh {options} -o PreferredAuthentications=password -fNM alice@{lab.HOST}"
        shell(f"SSH_ASKPASS={here}/askpass SSH_ASKPASS_REQUIRE=force {log_in}")
        stack.callback(shell, f"ssh {options} -qO exit alice@{lab.HOST}")
        yield Rig(portal, portal.api("alice"), signed_in_browser(portal), options, here, there, round_trip_ms)
