"""A stand-in for squeue, behind the lab's real sshd, for more users and jobs than its Slurm can hold.

All log in as alice, each with a key that names its own list of jobs. Every call is logged on the cluster's side.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support import lab

SQUEUE = """squeue() {{
    local began=$EPOCHREALTIME
    sleep {seconds}  # As a real one takes, and so that calls can overlap.
    cat {folder}/queue.$BENCH_USER
    echo $BENCH_USER $began $EPOCHREALTIME >>{folder}/polls
}}"""
KEYS = Path("/home/alice/.ssh/authorized_keys")


def seed(portal, what, **arguments):
    command = [sys.executable, "-m", "tests.bench.seed", what, json.dumps(arguments)]
    environment = portal.environment | {"DJANGO_SETTINGS_MODULE": "portal.settings", "PORTAL_LOG_LEVEL": "warning"}
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def browser_of(portal, user):
    csrf = "b" * 32
    cookies = {"hpcportal_session": user["session"], "hpcportal_csrf": csrf}
    return httpx.Client(base_url=portal.url, cookies=cookies, headers={"X-CSRFToken": csrf}, timeout=120, verify=False)


class StandIn:
    def __init__(self, folder):
        self.folder, self.users, self.seconds = folder, [], 0.05

    @property
    def site(self):
        return lab.site(command_prologue=SQUEUE.format(folder=self.folder, seconds=self.seconds), lists_shell_jobs=True)

    def add_users(self, portal, users, jobs_each=1, tasks=0, quiet_seconds=10**6):
        sizes = {"users": users, "jobs_each": jobs_each, "tasks": tasks, "quiet_seconds": quiet_seconds}
        added = seed(portal, "active", folder=str(self.folder), **sizes)
        for user in added:
            user["number"], user["tasks"] = len(self.users), tasks
            self.users.append(user)
            self.list_jobs(user)
            with KEYS.open("a") as keys:
                keys.write(f'command="BENCH_USER={user["number"]} exec $SSH_ORIGINAL_COMMAND" {user["key"]} bench\n')
            for job_id, scheduler_id, started in user["jobs"][:2]:
                control = self.folder / ".portal" / job_id.replace("-", "")
                control.mkdir(parents=True)
                if started:
                    (control / "exit").write_text("started 1 node01\n")
                    (self.folder / f"o.{scheduler_id}").write_text("step 1\n" * 50)
        return added

    def list_jobs(self, user, tasks_running=0):
        lines = []
        for job_id, number, started in user["jobs"]:
            for task in range(user["tasks"]) or ["N/A"]:
                since = started or (
                    user["tasks"] and task < tasks_running and f"2026-01-01T00:{task // 60 % 60:02}:{task % 60:02}"
                )
                state = (
                    f"RUNNING|None|0|media|1:00|1-00:00:00|{since}|N/A|node01"
                    if since
                    else "PENDING|Priority|0|media|0:00|1-00:00:00|N/A|N/A|"
                )
                lines.append(
                    f"{number}|{number}|{task}|{state}|{self.folder}/.portal/{job_id.replace('-', '')}/job.1\n"
                )
        (draft := self.folder / "draft").write_text("".join(lines))
        draft.replace(self.folder / f"queue.{user['number']}")

    def polls(self):
        """As (user, began, ended), in order."""
        rows = [line.split() for line in (self.folder / "polls").read_text().splitlines()]
        return sorted(((int(user), float(began), float(ended)) for user, began, ended in rows), key=lambda row: row[1])


@contextmanager
def stand_in():
    folder = lab.new_folder("alice")
    lab.run_as("alice", f"umask 077; mkdir -p .ssh; touch {KEYS} {folder}/polls")
    try:
        yield StandIn(folder)
    finally:
        KEYS.write_text("".join(line for line in KEYS.read_text().splitlines(True) if not line.endswith(" bench\n")))
        shutil.rmtree(folder)
        os.sync()
