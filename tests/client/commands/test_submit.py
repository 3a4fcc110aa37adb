import json
import os
import re
import signal
from pathlib import Path

import pytest

from portal_client.inputs import Inputs
from tests.support.waiting import until


def jobs_named(site, name):
    return site.alice.get("jobs/", params={"search": name}).json()["results"]


def test_a_script_with_directives_needs_no_option_and_its_streams_and_code_become_the_clients(alice, site):
    large = os.urandom(3 * 2**20)
    script = "#!/bin/bash\r\n#SBATCH -p media -t 10\r\ncat input.dat 'a \"b' tables/deep/t; echo oops >&2; exit 3\r\n"
    alice.write({"sums.sh": script, "input.dat": "1\n", 'a "b': "2\n", "tables/deep/t": "3\n", "large": large})
    done = alice("submit", "sums.sh", "input.dat", 'a "b', "tables", "large", "--wait", status=3)
    assert done.stdout == "1\n2\n3\n"
    assert all(text in done.stderr for text in ("repaired: ", "queue media", "\noops\n", "exit code 3"))
    (job,) = jobs_named(site, "sums")
    assert not list(Path(site.stage_root, ".uploads").iterdir())

    row = alice("jobs", job["scheduler_id"]).stdout.splitlines()[1].split()
    assert row[:6] == [job["scheduler_id"], "sums", "gpu", "media", "failed", "3"]
    logs = alice("logs", job["id"])
    assert (logs.stdout, logs.stderr) == ("1\n2\n3\n", "oops\n")
    alice("get", job["scheduler_id"])
    assert (alice.folder / "sums/large").read_bytes() == large
    assert (alice.folder / f"sums/o.{job['scheduler_id']}").read_text() == "1\n2\n3\n"
    assert not (alice.folder / "sums/.portal").exists()


@pytest.mark.parametrize(
    ("name", "script", "options", "chosen"),
    [
        ("plain.sh", "echo hello", [], ("script", "pequena", 1)),
        ("plain.py", "print(1)", [], ("gpuserial", "pequena", 1)),
        ("wide.py", "print(1)", ["--cpus", "2"], ("script", "pequena", 2)),
        ("long.sh", "#!/bin/sh\n#SBATCH -t 50:00:00\ntrue", [], ("gpuserial", "media", 1)),
    ],
)
def test_the_application_is_one_that_runs_the_script_as_it_is(alice, name, script, options, chosen):
    alice.write({name: script})
    process = alice.start("submit", name, "--check", "--json", *options)
    check = json.loads(process.communicate()[0])
    assert (check["application"], check["request"]["queue"], check["request"]["cpus"]) == chosen


def test_a_check_or_a_refusal_submits_nothing_and_says_why(alice, site):
    alice.write({"never.sh": "#!/bin/sh\n#SBATCH -p pequena -t 5:00:00\ntrue"})
    assert "never.sh:2: refused: " in alice("submit", "never.sh", status=1).stderr
    assert "100.0 MiB a node, up to 1:30:00" in alice("submit", "never.sh", "--check", "-t1h30", "--mem=100M").stdout
    assert "Error: --array: Write indices like" in alice("submit", "never.sh", "--array", "x", status=1).stderr
    assert "could mean 90h or 90m" in alice("submit", "never.sh", "--time", "90", status=2).stderr
    assert jobs_named(site, "never") == []


def test_a_sweep_prints_its_tasks_in_order_and_fails_if_one_does(alice):
    alice.write({"sweep.sh": "#!/bin/sh\necho $word; exit $code", "table.csv": "word,code\nfirst,0\nsecond,7\n"})
    done = alice("submit", "sweep.sh", "--sweep", "table.csv", "--wait", status=7)
    assert done.stdout == "first\nsecond\n"
    assert "==> task 2 <==" in done.stderr


def test_a_job_that_the_scheduler_refuses_fails_the_command_with_its_words(alice):
    alice.write({"odd.sh": "#!/bin/sh\n#SBATCH --constraint=lacking\ntrue"})
    said = alice("submit", "odd.sh", "--array", "1-3", "--wait", status=1).stderr
    assert "The scheduler refused it: Invalid feature" in said


def test_a_large_input_goes_on_from_where_a_killed_submit_left_it(alice, site, wire):
    large = os.urandom(4 * 2**20)
    alice.write({"resumed.sh": "#!/bin/sh\ntrue", "large": large})
    wire.stalls_at = 3 * 2**20
    process = alice.start("submit", "resumed.sh", "large")
    until(lambda: any(draft.stat().st_size > 2**20 for draft in Path(site.stage_root).glob(".uploads/*/.hpc*")))
    process.kill()
    process.communicate()
    job = json.loads(alice("submit", "resumed.sh", "large", "--json").stdout)
    assert Path(job["directory"], "large").read_bytes() == large
    first, *later = map(int, re.findall(rb"Upload-Offset: (\d+)", wire.sent))
    assert first == 0 and min(later) > 2**20


def test_a_reply_that_is_lost_after_the_job_was_made_gives_no_second_job(alice, site, wire):
    alice.write({"once.sh": "#!/bin/sh\ntrue"})
    wire.loses_reply_to = b"POST /api/v1/jobs/ "
    printed = alice("submit", "once.sh").stdout
    assert wire.sent.count(b"POST /api/v1/jobs/ ") == 2
    assert [job["id"] for job in jobs_named(site, "once")] == printed.split()


def test_a_job_whose_predecessor_is_cancelled_ends_the_wait_with_a_failure_and_the_reason(alice):
    alice.write({"chain.sh": "#!/bin/sh\ntrue"})
    first = json.loads(alice("submit", "chain.sh", "--hold", "--json").stdout)["scheduler_id"]
    second = alice.start("submit", "chain.sh", "--after", first, "--wait")
    assert "chain as job" in second.stderr.readline()
    assert "You have no job 0" in alice("cancel", "0", first, status=1).stderr
    assert "had to complete first" in second.communicate(timeout=120)[1]
    assert second.returncode == 1


def test_ctrl_c_leaves_the_job_running_and_following_it_outlasts_a_restart_of_the_portal(alice, site, there):
    alice.write({"slow.sh": f"#!/bin/sh\necho one; until [ -e {there}/go ]; do sleep 0.1; done; echo two"})
    waiting = alice.start("submit", "slow.sh", "--wait", "--time", "3m")
    assert waiting.stdout.readline() == "one\n"
    waiting.send_signal(signal.SIGINT)
    (job,) = jobs_named(site, "slow")
    assert f"hpcportal logs -f {job['id']}" in waiting.communicate()[1]
    assert waiting.returncode == 130

    following = alice.start("logs", "-f", job["id"])
    assert following.stdout.readline() == "one\n"
    site.server.kill()
    assert any("Trying again" in line for line in following.stderr)
    (there / "go").touch()
    site.server = site.serve()
    assert following.communicate(timeout=120)[0] == "two\n"
    assert following.returncode == 0


def test_a_held_job_is_released_and_a_repeated_key_says_whose_job_it_is(alice):
    alice.write({"held.sh": "echo ran", "other.sh": "echo other"})
    key = f"key-{alice.folder.parent.name}"
    job = alice("submit", "held.sh", "--hold", "--idempotency-key", key).stdout.strip()
    assert f"The key {key} stands for held" in alice("submit", "other.sh", "--idempotency-key", key).stderr
    assert "no task 7" in alice("logs", job, "--task", 7, status=1).stderr
    assert "Error: --cpus: " in alice("submit", "held.sh", "--cpus", -1, status=1).stderr
    alice("release", job)
    assert alice("logs", "-f", job).stdout == "ran\n"


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        ("./runs/fit.py", "fit.py"),
        ("in/data/a", "in/data/a"),
        ("other/fit.py", "other/fit.py"),
        ("1/2", "1/2"),
        ("", ""),
    ],
)
def test_a_field_that_names_an_input_means_that_input_and_not_its_namesake(tmp_path, monkeypatch, value, meant):
    monkeypatch.chdir(tmp_path)
    for folder in ("runs", "in/data"):
        Path(folder).mkdir(parents=True)
    Path("runs/fit.py").touch()
    assert Inputs([Path("runs/fit.py"), Path("in/data")], Path("runs/job.sh")).in_the_job(value) == meant


def test_an_input_keeps_its_folders_and_its_privacy_and_a_job_without_gpus_stays_out_of_their_queue(alice):
    script = "cat common/ff/params.inc common/top plain; ls common/ff; echo $SLURM_JOB_PARTITION $OMP_NUM_THREADS"
    inputs = {"common/ff/params.inc": "a", "common/top": "b", "plain": "c"}
    alice.write({"omp.sh": f"{script}; stat -c %a plain", "common/ff/not-given": ""} | inputs)
    (alice.folder / "plain").chmod(0o600)
    assert alice("submit", "--wait", "--cpus", 3, "omp.sh", *inputs).stdout == "abcparams.inc\npequena 3\n600\n"


def test_each_script_becomes_a_job_unless_one_is_refused_and_repeating_doubles_none(alice, site):
    alice.write({"each-a.sh": "echo a", "each-b.sh": "echo b", "each-c.sh": "#!/bin/sh\n#SBATCH -p nowhere\ntrue"})
    refused = alice("submit", "--each", "each-a.sh", "each-c.sh", status=1)
    assert "because of each-c.sh" in refused.stderr and not jobs_named(site, "each-")
    assert "only options that describe" in alice("submit", "--each", "each-a.sh", "--wait", status=2).stderr
    command = ["submit", "--each", "each-a.sh", "each-b.sh", "--idempotency-key", "each"]
    ids = alice(*command).stdout.split()
    assert alice(*command).stdout.split() == ids and len(jobs_named(site, "each-")) == 2
    assert [alice("logs", "-f", each).stdout for each in ids] == ["a\n", "b\n"]

    alice.write({"each-d.sh": "echo d"})
    new, earlier = alice("submit", "--each", "each-d.sh", "./each-a.sh", "--idempotency-key", "each").stdout.split()
    assert (alice("logs", "-f", new).stdout, earlier) == ("d\n", ids[0])
