"""A stand-in for squeue, behind the lab's real sshd, for more users and jobs than its Slurm can hold.

All log in as alice, each with a key that names its own list of jobs. Every call is logged on the cluster's side.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support import lab

SQUEUE = """squeue() {{
    local began=$EPOCHREALTIME
    sleep {seconds}  # As a real one takes, and so that calls can overlap.
    if [[ $* == *' -u '* ]]; then
        cat {folder}/queue.$BENCH_USER
        echo $BENCH_USER $began $EPOCHREALTIME >>{folder}/polls
    else
        cat {folder}/brief.*
        echo $began >>{folder}/surveys
    fi
}}
scontrol() {{ echo $EPOCHREALTIME >>{folder}/others; }}
timeout() {{ [[ $2 == sacct ]] && scontrol || command timeout "$@"; }}"""
# The lab's profile runs `ps`, which takes a second among thousands of processes.
WITHOUT_A_PROFILE = "exec ${SSH_ORIGINAL_COMMAND/ -l/}"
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
        self.folder, self.users, self.seconds, self.changes = folder, [], 0.05, {}
        self.ended = set()

    @property
    def site(self):
        prologue = SQUEUE.format(folder=self.folder, seconds=self.seconds)
        return lab.site(command_prologue=prologue, stage_root=str(self.folder), lists_shell_jobs=True, **self.changes)

    def add_users(self, portal, users, jobs_each=1, tasks=0, quiet_seconds=10**6, is_settled=False):
        sizes = {"users": users, "jobs_each": jobs_each, "tasks": tasks, "quiet_seconds": quiet_seconds}
        added = seed(portal, "active", folder=str(self.folder), is_settled=is_settled, **sizes)
        for user in added:
            user["number"], user["tasks"] = len(self.users), tasks
            self.users.append(user)
            self.list_jobs(user)
            with KEYS.open("a") as keys:
                keys.write(f'command="BENCH_USER={user["number"]} {WITHOUT_A_PROFILE}" {user["key"]} bench\n')
            for job in user["jobs"][:2]:
                self._write_files(job)
        return added

    def _write_files(self, job):
        job_id, scheduler_id, started = job
        control = self.folder / ".portal" / job_id.replace("-", "")
        control.mkdir(parents=True, exist_ok=True)
        if started:
            (control / "exit").write_text("started 1 node01\n" + "exit 2 0\n" * (job_id in self.ended))
            (self.folder / f"o.{scheduler_id}").write_text("step 1\n" * 50)

    def move_on(self, user, job):
        """Starts it or ends it, and writes what its wrapper would."""
        what = "ended" if job[2] else "started"
        self.ended |= {job[0]} if job[2] else set()
        job[2] = job[2] or time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime())
        self._write_files(job)
        self.list_jobs(user)
        with (self.folder / f".logbook-{user['registration']}").open("a") as logbook:
            logbook.write(f"{job[1]} - {what} {int(time.time())}\n")

    def list_jobs(self, user, tasks_running=0):
        lines, brief = [], []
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
                if job_id in self.ended:
                    state = state.replace("RUNNING", "COMPLETED")
                else:
                    brief.append(f"{number}|{task}|{'|'.join(state.split('|')[:2])}|\n")
                lines.append(
                    f"{number}|{number}|{task}|{state}|{self.folder}/.portal/{job_id.replace('-', '')}/job.1\n"
                )
        for name, text in (("queue", lines), ("brief", brief)):
            (draft := self.folder / "draft").write_text("".join(text))
            draft.replace(self.folder / f"{name}.{user['number']}")

    def calls_since(self, moment):
        """Polls, listings of the whole queue, and others."""
        others = ((self.folder / name).read_text().split() for name in ("surveys", "others"))
        counts = (sum(float(began) > moment for began in each) for each in others)
        return sum(poll[1] > moment for poll in self.polls()), *counts

    def polls(self):
        """As (user, began, ended), in order."""
        rows = [line.split() for line in (self.folder / "polls").read_text().splitlines()]
        return sorted(((int(user), float(began), float(ended)) for user, began, ended in rows), key=lambda row: row[1])


@contextmanager
def stand_in():
    folder = lab.new_folder("alice")
    lab.run_as("alice", f"umask 077; mkdir -p .ssh; touch {KEYS} {folder}/{{polls,surveys,others}}")
    try:
        yield StandIn(folder)
    finally:
        KEYS.write_text("".join(line for line in KEYS.read_text().splitlines(True) if not line.endswith(" bench\n")))
        shutil.rmtree(folder)
        os.sync()
