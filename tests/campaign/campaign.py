import secrets
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random

import redis

from tests.campaign import judge, workload
from tests.campaign.faults import SECONDS_LATE, UNRELIABLE_SBATCH, Faults
from tests.support import lab, needs, processes
from tests.support.relay import Relay
from tests.support.waiting import until

LOGINS = (lab.ALICE, lab.BOB)
SSHD_LOG = Path("/var/log/hpclab/sshd-password.log")
SECONDS_TO_SETTLE = 400
SHORTER_WAITS = """
from common import leases
leases.LEASE /= {pace}
leases.AFTER_A_CRASH /= {pace}
"""
WRONGS = ("lost", "started twice", "wrong end state", "stuck", "password leaked")


@dataclass
class Report:
    wrongs: list
    states: Counter
    faults: Counter
    extra_copies: int
    logins: int
    failed_logins: int
    seconds: float
    seconds_to_settle: float

    def __str__(self):
        kinds = Counter(kind for kind, _ in self.wrongs)
        return "\n".join(
            [
                *(f"{kind}: {evidence}" for kind, evidence in self.wrongs[:20]),
                f"{self.states.total()} jobs in {self.seconds:.0f} s: {dict(self.states)}",
                f"settled {self.seconds_to_settle:.0f} s after the last fault",
                f"copies that reached Slurm and were kept from running: {self.extra_copies}",
                f"{self.faults.total()} faults: {dict(self.faults)}",
                f"sshd: {self.logins} logins, {self.failed_logins} failed",
                ", ".join(f"{kinds[kind]} {kind}" for kind in WRONGS),
            ]
        )


def run_campaign(folder, count, seed, embedded, pace=1):
    """With a `pace` of 4, faults come and go, and the portal's leases run out, four times as fast."""
    needs.lab("slurm", "slurm-accounting")
    began, sshd_log_start = time.monotonic(), SSHD_LOG.stat().st_size
    orders = workload.plan(Random(seed), f"campaign-{secrets.token_hex(3)}", count)
    with ExitStack() as stack:
        ledger = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ledger.chmod(0o777)
        (ledger / "sbatch").write_text(UNRELIABLE_SBATCH % (SECONDS_LATE / pace))
        (ledger / "sbatch").chmod(0o755)
        portal, faults = _start(stack, folder, Random(seed), pace, embedded, f"PATH={ledger}:$PATH")
        apis = {login: portal.api(login, install_key=True) for login in LOGINS}

        with ThreadPoolExecutor(6) as clients:
            start = time.monotonic()
            placing = [
                clients.submit(
                    workload.place, order, apis[order.login], ledger, start + n * workload.SECONDS_BETWEEN_JOBS
                )
                for n, order in enumerate(orders)
            ]

            def are_placed():
                return all(each.done() for each in placing)

            # Hurried faults could keep a slow machine from ever starting the portal, so each comes only once.
            faults.inflict_until(lambda: are_placed() or (pace > 1 and faults.done))
            until(lambda: faults.restart_the_dead() or are_placed(), SECONDS_TO_SETTLE)
        for each in placing:
            each.result()

        last_fault = time.monotonic()
        while True:  # The portal is left alone: nobody presses Reload.
            faults.restart_the_dead()
            is_late_copy_due = subprocess.run(["pgrep", "-f", ledger / "sbatch"], capture_output=True).stdout
            claims = {job["id"]: job for api in apis.values() for job in _all_jobs(api)}
            records = {login: judge.slurm_records(login) for login in LOGINS}
            wrongs = list(_wrongs(orders, claims, ledger, records))
            if not (wrongs or is_late_copy_due) or time.monotonic() - last_fault > SECONDS_TO_SETTLE:
                break
            time.sleep(3 / pace)
        settled = time.monotonic()
        wrongs += [("password leaked", place) for place, data in _stores(portal, faults) if b"-lab-password" in data]
        portal.run("revoke-all", "--yes")

    sshd_log = SSHD_LOG.read_bytes()[sshd_log_start:]
    return Report(
        wrongs,
        Counter(job["state"] for job in claims.values()),
        faults.done,
        sum(max(0, len(records[order.login][order.name]) - 1) for order in orders),
        sshd_log.count(b"Accepted "),
        sshd_log.count(b"Failed "),
        settled - began,
        settled - last_fault,
    )


def _start(stack, folder, random, pace, embedded, prologue):
    relay, root, servers, settings = stack.enter_context(Relay()), lab.new_stage_root(), {}, {}
    for login in LOGINS:
        stack.callback(shutil.rmtree, root.format(user=login), ignore_errors=True)
    if not embedded:
        servers = {
            "database": stack.enter_context(processes.postgres()),
            "broker": stack.enter_context(processes.redis(folder)),
        }
        settings = {"PORTAL_DATABASE_URL": servers["database"].url, "PORTAL_BROKER_URL": servers["broker"].url}
    prelude = SHORTER_WAITS.format(pace=pace) if pace != 1 else ""
    portal = stack.enter_context(processes.Portal(folder, prelude=prelude, **settings))
    portal.import_site(lab.site(port=relay.port, stage_root=root, command_prologue=prologue))
    if not embedded:
        servers |= {"workers": [portal.start("worker"), portal.start("worker")], "beat": portal.start("beat")}
        servers["gateway"] = portal.gateway()
    return portal, Faults(random, pace, relay, portal.serve(), **servers)


def _all_jobs(api):
    url = "jobs/?page_size=1000"
    while url:
        page = workload.insist(lambda url=url: api.get(url)).json()
        yield from page["results"]
        url = page["next"]


def _wrongs(orders, claims, ledger, records):
    for order in orders:
        file, claim, its_records = ledger / order.name, claims.get(order.job_id), records[order.login][order.name]
        starts = file.read_text().split() if file.exists() else []
        if wrong := judge.wrong_with(order, claim, starts, its_records):
            yield wrong, (order, starts, its_records, claim and (claim["state"], claim["explanation"]))


def _stores(portal, faults):
    """Everywhere that a password could have been left."""
    for file in portal.folder.rglob("*"):
        if file.is_file():
            yield file, file.read_bytes()
    if faults.database:
        dump = [needs.postgres_bin() / "pg_dump", faults.database.url]
        yield (
            "the database",
            subprocess.run(dump, capture_output=True, check=True).stdout + faults.database.log.read_bytes(),
        )
        with redis.from_url(faults.broker.url) as client:
            client.config_set("rdbcompression", "no")
            yield "Redis", b"".join(key + (client.dump(key) or b"") for key in client.scan_iter())
