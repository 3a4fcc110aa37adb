"""A whole study with the client alone, on the lab's centre, which kills a job that goes over its memory."""

import csv
import json
import shutil

import pytest

from tests.client.conftest import Shell
from tests.support import centre, lab, needs
from tests.support.processes import Portal
from tests.support.waiting import until

TRAIN = """#!/usr/bin/env python3
import os, sys, time
rate, megabytes = float(sys.argv[2]), int(os.environ["megabytes"])
weights = b"x" * megabytes * 2**20
for epoch in range(1, 4):
    print(f"epoch={epoch} loss={int(open('prepared').read()) / epoch}", flush=True)
while megabytes > int(os.environ["SLURM_MEM_PER_NODE"]) or not os.path.exists("watched"):
    time.sleep(0.1)
print(f"accuracy: {1 - rate}")
open(f"score.{rate}", "w").write(f"{1 - rate}\\n")
"""
STUDY = {
    "study/study.yaml": """
inputs: [data.csv]
steps:
  prepare: {script: prepare.sh}
  train: {script: train.py, after: prepare, sweep: rates.csv, memory: 100M, time: 10m, arguments: "--rate {rate}"}
  summary: {script: summary.sh, after: [train]}
""",
    "study/data.csv": "1\n2\n3\n4\n5\n6\n",
    "study/rates.csv": "rate,megabytes\n0.5,1\n0.125,200\n0.25,1\n",
    "study/prepare.sh": "#!/bin/sh\nwc -l <data.csv >prepared",
    "study/train.py": TRAIN,
    "study/summary.sh": "#!/bin/sh\necho best=$(sort score.* | tail -1) | tee summary.txt",
    "watched": "",
}


@pytest.fixture
def portal(tmp_path):
    needs.lab("centre")
    root = lab.new_stage_root()
    (tmp_path / "portal").mkdir()
    with Portal(tmp_path / "portal", PORTAL_SIGNIN_CLUSTER_CAP="0") as portal:
        portal.import_site(lab.site(**centre.settings(stage_root=root)))
        portal.serve()
        yield portal
    centre.cancel_jobs()
    shutil.rmtree(root.format(user=lab.ALICE), ignore_errors=True)


def signed_in(portal, login, folder):
    (folder / login).mkdir()
    token = portal.api(login).headers["Authorization"].split()[1]
    return Shell(folder / login, PORTAL_URL=portal.url, PORTAL_TOKEN=token)


def rows(done, *columns):
    return [tuple(row.get(column) for column in columns) for row in csv.DictReader(done.stdout.splitlines())]


def test_a_study_goes_from_its_data_to_a_sorted_table_that_a_colleague_sees(portal, tmp_path):
    alice = signed_in(portal, lab.ALICE, tmp_path)
    alice.write(STUDY)
    study = json.loads(alice("submit", "study/study.yaml", "--json").stdout)
    train = study["steps"][1]["job"]

    until(lambda: ("running", "2.0") in rows(alice("results", train, "--where", "task=1"), "state", "loss"))
    assert alice("results", train, "--task", 1, "--curves", "loss").stdout == "epoch,loss\n1,6.0\n2,3.0\n3,2.0\n"
    alice("put", "watched", json.loads(alice("pipelines", "study", "--json").stdout)["directory"])
    stopped = alice("pipelines", "study", "--wait", status=1).stdout
    assert "failed (2/3 completed)" in stopped and "train: Task 2: " in stopped and "memory" in stopped

    assert "1 task" in alice("retry", train, "--memory", "400M").stderr
    alice("pipelines", study["id"], "--wait")
    best_first = [("2", "0.125", "0.875"), ("3", "0.25", "0.75"), ("1", "0.5", "0.5")]
    assert rows(alice("results", train, "--sort", "-accuracy"), "task", "rate", "accuracy") == best_first
    assert alice("logs", train, "--task", 2).stdout.endswith("accuracy: 0.875\n")
    listed = alice("jobs").stdout.splitlines()[1:]
    assert [line.split()[1] for line in listed] == ["summary", "train", "prepare"]
    assert "completed (3/3 completed)" in listed[1]

    alice("get", study["id"], "answer", "--only", "*.txt", "--only", "train.*")
    assert {file.name: file.read_text() for file in (alice.folder / "answer").iterdir()} == {
        "summary.txt": "best=0.875\n",
        "train.py": TRAIN,
        "train.sweep.csv": STUDY["study/rates.csv"],
    }

    link = alice("share", "study", "--user", lab.BOB).stdout.strip()
    bob = signed_in(portal, lab.BOB, tmp_path)
    seen = bob("shared", link, "--step", "train", "--sort", "-accuracy")
    assert rows(seen, "task", "rate", "accuracy") == best_first
    alice("unshare", "study")
    assert "Nothing is shared" in bob("shared").stderr

    centre.renew_allocation(lab.ALICE)
    assert ["trial", "core-hours", "user", lab.ALICE, "0.00", "0.50", "0.50"] in map(
        str.split, alice("budget").stdout.splitlines()
    )
    check = alice("submit", "study/prepare.sh", "--check", "--account", "trial", "--time", "15m").stdout
    assert "It would take up to 0.25 of the 0.50 core-hours left in trial." in check
