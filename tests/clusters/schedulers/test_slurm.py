from dataclasses import replace

import pytest

from clusters.schedulers.reading import interpret, read_script
from clusters.schedulers.slurm import Slurm
from clusters.schedulers.status import NoAnswer, Overview
from clusters.schedulers.submission import Accepted, Refused, Unsure
from clusters.transport.shell import Reply
from tests.support.recordings import DATA, recording, reply

slurm = Slurm()
CASES = {file.stem: recording("slurm", file.stem) for file in sorted((DATA / "transcripts/slurm").iterdir())}
LISTINGS = [
    case for case, exchange in CASES.items() if exchange["command"].startswith("squeue") and not exchange["exit"]
]
SUBMISSIONS = [case for case, exchange in CASES.items() if "sbatch" in exchange["command"] and "trial" not in case]
ACCOUNTS = ["accounting", "accounting-array-throttled", "accounting-cancelled"]
TOKEN = "ab" * 16


def listing(case):
    """The recordings end with the job's name, where the portal asks for its nodes and its script."""
    recorded = reply("slurm", case)
    lines = [line.rpartition("|")[0] + f"|node01|/x/.portal/{TOKEN}/job.1\n" for line in recorded.text.splitlines()]
    return replace(recorded, stdout="".join(lines).encode())


def assert_true_to(case, records):
    truth = {key: job for key, job in CASES[case]["truth"]["jobs"].items() if job["state"] != "unknown"}
    seen = {
        record.job_id + ("" if record.task_number is None else f"_{record.task_number}"): record for record in records
    }
    # A job that waits for a failed one is "error" in the recordings. The portal cancels it.
    assert {key: record.state for key, record in seen.items()} == {
        key: job["state"].replace("error", "queued") for key, job in truth.items()
    }
    for key, job in truth.items():
        if job["state"] in ("completed", "failed"):
            assert seen[key].exit_code == job["exit_code"]


@pytest.mark.parametrize("case", LISTINGS)
def test_the_queue_is_read_as_it_really_was(case):
    records = slurm.parse_status([listing(case)], [])
    assert_true_to(case, records)
    assert {record.mark for record in records} == {f"{TOKEN}.1"}


@pytest.mark.parametrize("case", ACCOUNTS)
def test_accounting_is_read_as_it_really_was(case):
    assert_true_to(case, slurm.parse_accounting(reply("slurm", case), []))


@pytest.mark.parametrize("case", ["accounting-disabled", "accounting-unknown"])
def test_accounting_that_knows_nothing_says_nothing(case):
    assert slurm.parse_accounting(reply("slurm", case), []) == []


@pytest.mark.parametrize("case", SUBMISSIONS)
def test_a_submission_is_accepted_refused_or_unsure(case):
    truth, outcome = CASES[case]["truth"], slurm.parse_submit(reply("slurm", case))
    if truth["accepted"]:
        assert outcome == Accepted(truth["job_ids"][0].partition("_")[0])
    else:
        assert isinstance(outcome, Unsure if case == "controller-down-submit" else Refused)


@pytest.mark.parametrize(
    "answer",
    [
        reply("slurm", "controller-down-status"),
        Reply(0, listing("array-finished").stdout[:-20]),
        Reply(0, b"Maintenance\n"),
    ],
)
def test_a_failed_cut_off_or_foreign_answer_is_no_answer(answer):
    with pytest.raises(NoAnswer):
        slurm.parse_status([answer], [])


def test_one_odd_line_does_not_spoil_a_poll():
    records = slurm.parse_status([Reply(0, b"half|a line \xff\n" + listing("running").stdout)], [])
    assert [record.job_id for record in records] == ["23"]


def test_partitions_and_nodes_are_read_with_their_limits_and_load():
    jobs, gres = (
        Reply(0, b"media|PD\nmedia,grande|PD\nmedia|R\n"),
        Reply(0, b"node01|gpu:a100:2(IDX:0-1),gpu:(null):1\n"),
    )
    overview = slurm.parse_overview([reply("slurm", "queues-scontrol"), reply("slurm", "nodes-busy"), jobs, gres])
    hours = {queue.name: queue.limits["max_walltime_seconds"] / 3600 for queue in overview.queues}
    assert hours == {"pequena": 2, "media": 120, "grande": 720, "gpuparalela": 120, "testing": 1 / 60}
    assert [(queue.waiting, queue.running) for queue in overview.queues[:3]] == [(0, 0), (2, 1), (1, 0)]
    assert [(node.cpus, node.cpus_used, node.gpus, node.gpus_used) for node in overview.nodes] == [(16, 13, 4, 3)]
    assert slurm.parse_version(reply("slurm", "version")) == "22.05.8"


def findings_of(directive):
    script = read_script(f"#!/bin/bash\n#SBATCH {directive}\ntrue\n".encode(), slurm)
    reading, findings = interpret(script.options, slurm)
    return [*script.findings, *findings, *slurm.check_for(Overview([], []), reading)]


@pytest.mark.parametrize(
    ("directive", "spelling"),
    [
        ("--mem=1,5G", "--mem=1536M"),
        ("--mem 4 GB", "--mem=4GB"),
        ("--time=90min", "--time=01:30:00"),
        ("--ntasks =4", "--ntasks=4"),
        ("\u2014time=10", "--time=10"),
        ("-partition=media", "--partition=media"),
        ("--cpus_per_task=4", "--cpus-per-task=4"),
        ("--gres=gpu:two:x", "--gres=gpu:1"),
        ("--mem=4GiB", "--mem=4096M"),
        ("--cpus=2", "--cpus-per-task=4"),
        ("--mail-type=START", "--mail-type=END,FAIL"),
        ("--exclusive=yes", "--exclusive"),
        ("--dependency=afterok:$JOB", "--dependency=afterok:12345"),
        ("-J two words", '--job-name="two words"'),
    ],
)
def test_a_refusal_gives_a_spelling_that_works(directive, spelling):
    [finding] = findings_of(directive)
    assert (finding.level, finding.line, finding.values["spelling"]) == ("refuse", 2, spelling)
    assert findings_of(spelling) == []


@pytest.mark.parametrize(
    ("directive", "level"), [("--wait", "repair"), ("--test-only", "refuse"), ("-M other", "refuse")]
)
def test_what_would_block_or_hide_the_job_is_not_passed_on(directive, level):
    assert [finding.level for finding in findings_of(directive)] == [level]
