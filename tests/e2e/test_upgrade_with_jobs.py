"""The first release runs for real, and is upgraded by the manual's own commands while its jobs are on the cluster."""

import shutil
import signal
import subprocess
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.docs.manual import SHELL_BLOCKS
from tests.support import lab, needs, processes, release
from tests.support.waiting import until

PAGE = "how-to/admin/upgrading.md"
VERSION = tomllib.loads((release.PROJECT / "pyproject.toml").read_text())["project"]["version"]
# It notes each start outside its own folder, and ends when the test lets it.
SCRIPT = """#!/bin/bash
echo {name}$SLURM_ARRAY_TASK_ID >>{notes}/starts
echo {name} began
until [ -e {notes}/{gate} ]; do sleep 0.2; done
cat input
echo {name} ended >&2
exit {code}
"""


class Site:
    """An installation of the release, its administrator's shell, and one user with a token."""

    def __init__(self, portal, notes):
        self.portal, self.notes, self.ids = portal, notes, {}
        self.is_centre = "PORTAL_BROKER_URL" in portal.environment

    def start(self, *, with_gateway):
        if self.is_centre:
            if with_gateway:
                self.portal.gateway()
            self.worker = self.portal.start("worker")
            self.portal.start("beat")
        self.portal.serve()

    def stop(self, *some):
        """As systemd does it."""
        for process in some or self.portal.processes:
            process.signal(signal.SIGTERM)
        for process in some or self.portal.processes:
            process.popen.wait(90)

    def follow(self, step, folder=None):
        venv = self.portal.command.parents[1]
        pip = f"{release.UV} pip install --python {venv} --reinstall-package hpcportal"  # As pip does it, but quicker.
        block = SHELL_BLOCKS[f"{PAGE}#{step}"].replace("/opt/hpcportal/bin/pip install", pip)
        environment = self.portal.environment | {"PATH": f"{venv}/bin:{self.portal.environment['PATH']}"}
        done = subprocess.run(
            ["bash", "-ec", block], cwd=folder or self.portal.folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def submit(self, name, gate="upgraded", code=0, **more):
        script = SCRIPT.format(name=name, notes=self.notes, gate=gate, code=code)
        body = {"cluster": "gpu", "application": "script", "name": name, "script": script, "walltime_seconds": 900}
        answer = self.api.post(
            "jobs/", data=body | more, files={"files": ("input", "its input\n")}, headers={"Idempotency-Key": name}
        )
        assert answer.is_success, answer.text
        return self.ids.setdefault(name, answer.json()["id"]) == answer.json()["id"]

    def job(self, name):
        return self.api.get(f"jobs/{self.ids[name]}/").raise_for_status().json()

    def wait_for(self, **states):
        until(lambda: all(self.job(name)["state"] == state for name, state in states.items()), pause=0.5)

    def end_of(self, name):
        job = until(lambda: (job := self.job(name))["ended_at"] and job, pause=0.5)
        return job["state"], job["exit_code"]

    def output(self, name, **options):
        return self.api.get(f"jobs/{self.ids[name]}/output/", params=options).raise_for_status().text

    def starts(self):
        return sorted((self.notes / "starts").read_text().split())


@pytest.fixture(params=["embedded, with a password", "centre, with a key"])
def site(request, tmp_path):
    needs.lab("slurm")
    command, settings = release.install(tmp_path / "venv"), {}
    notes, root, keys = lab.new_folder(lab.BOB), lab.new_stage_root(), lab.authorized_keys(lab.BOB)
    (notes / "starts").touch()
    (notes / "starts").chmod(0o666)
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, root.format(user=lab.BOB), ignore_errors=True)
        stack.callback(shutil.rmtree, notes)
        if request.param.startswith("centre"):
            settings["PORTAL_DATABASE_URL"] = stack.enter_context(processes.postgres()).url
            settings["PORTAL_BROKER_URL"] = stack.enter_context(processes.redis(tmp_path)).url
        portal = stack.enter_context(processes.Portal(tmp_path, command=command, **settings))
        portal.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        cluster = {"name": "gpu", "host": lab.HOST, "port": lab.PORT, "host_keys": [lab.host_key()]}
        cluster |= {"scheduler": "slurm", "stage_root": root, "lists_shell_jobs": False}
        cluster |= {"queues": [{"name": "pequena"}], "applications": [{"name": "script", "queues": ["pequena"]}]}
        portal.import_site({"clusters": [cluster]})
        try:
            yield Site(portal, notes)
        finally:
            print(portal.logs())
            # Only this test's jobs, which a failure would leave waiting.
            ours = f"squeue -h --me -o '%A %Z' | grep -F {root.format(user=lab.BOB)} | cut -d' ' -f1"
            lab.run_as(lab.BOB, f"{ours} | xargs -r scancel")
            if lab.authorized_keys(lab.BOB) != keys:
                Path(f"/home/{lab.BOB}/.ssh/authorized_keys").write_text(keys)


def test_jobs_of_the_release_run_once_and_end_truly_across_the_upgrade(site):
    portal = site.portal
    assert portal.run("--version").stdout.split()[-1] == "0.1.0"
    site.start(with_gateway=False)
    site.api = portal.api(lab.BOB, install_key=site.is_centre)
    site.submit("running", code=3)
    site.submit("array", array="1-2")
    site.submit("unwatched", gate="stopped", code=5)
    site.submit("cancelled", gate="never")
    site.submit("waiting", after_any=site.ids["running"])
    site.submit("held", hold=True)
    site.wait_for(running="running", array="running", unwatched="running", cancelled="running")
    site.wait_for(waiting="queued", held="held")
    until(lambda: site.starts() == ["array1", "array2", "cancelled", "running", "unwatched"])
    scheduler_ids = {name: site.job(name)["scheduler_id"] for name in site.ids}
    if site.is_centre:  # Only there can a job be caught before it is sent, with its input still on the portal's disk.
        site.stop(site.worker)
        site.submit("unsent")
        assert site.job("unsent")["state"] == "staging"

    site.stop()
    (site.notes / "stopped").touch()
    until(lambda: scheduler_ids["unwatched"] not in lab.run_as(lab.BOB, "squeue -h --me -o %A").split())
    site.follow("upgrade")
    site.follow("upgrade 2", folder=release.PROJECT)
    assert portal.run("--version").stdout.split()[-1] == VERSION
    if site.is_centre:
        assert "hpcportal manage migrate" in portal.run("worker", check=False).stderr
        site.follow("upgrade 3")
    portal.processes.clear()
    site.start(with_gateway=True)

    assert site.end_of("unwatched") == ("failed", 5)
    assert "every stored credential can be decrypted" in site.follow("upgrade 4")
    assert "under the new key: 1." in site.follow("coming-from-010")
    assert (site.job("running")["state"], site.output("running")) == ("running", "running began\n")
    assert (site.job("waiting")["state"], site.job("held")["state"]) == ("queued", "held")
    assert site.submit("running", code=3), "A repeated key must give the job that the release made."
    site.api.post(f"jobs/{site.ids['cancelled']}/cancel/").raise_for_status()
    site.api.post(f"jobs/{site.ids['held']}/release/").raise_for_status()
    site.submit("new", after=site.ids["waiting"])
    (site.notes / "upgraded").touch()

    plain = ["waiting", "held", "new", *["unsent"] * site.is_centre]
    assert {name: site.end_of(name) for name in plain} == dict.fromkeys(plain, ("completed", 0))
    assert site.end_of("running") == ("failed", 3)
    assert (site.end_of("array")[0], site.end_of("cancelled")[0]) == ("completed", "cancelled")
    for name in [*plain, "running", "unwatched"]:
        assert site.output(name) == f"{name} began\nits input\n"
        assert site.output(name, stream="stderr") == f"{name} ended\n"
    assert site.output("array", task=2) == "array began\nits input\n"
    assert site.starts() == sorted([*plain, "running", "unwatched", "cancelled", "array1", "array2"])
    assert {name: site.job(name)["scheduler_id"] for name in scheduler_ids} == scheduler_ids
    assert site.api.get("jobs/").json()["count"] == len(site.ids)

    # A restart drops the connection, so this login takes the stored credential under its new key.
    site.stop()
    site.start(with_gateway=True)
    assert site.output("running") == "running began\nits input\n"
    assert "Traceback" not in portal.logs()
