"""Asking whether a job would be taken."""

from datetime import UTC, datetime

import pytest

from clusters.schedulers.gridengine import GridEngine
from clusters.schedulers.reports import Trial
from clusters.schedulers.request import Request
from clusters.schedulers.script import Option, Reading
from clusters.schedulers.slurm import Slurm
from clusters.schedulers.submission import JobSpec
from clusters.transport.paths import RemotePath
from tests.support.recordings import reply

SCHEDULERS = {"slurm": Slurm(), "gridengine": GridEngine()}


def recorded(name, case):
    return SCHEDULERS[name].parse_trial(reply(name, f"trial-{case}"))


def trial(run, scheduler, *options, **programs):
    reading = Reading(options=[Option(name, value, 1) for name, value in options])
    spec = JobSpec(Request(name="x", queue="q", cpus=1), frozenset({"queue"}), reading, RemotePath("/new"), "a" * 32, 1)
    return scheduler.parse_trial(run(scheduler.trial_command(spec), **programs))


def test_a_job_that_would_be_taken_has_no_refusal_and_perhaps_a_start():
    assert recorded("slurm", "fits") == Trial(starts_at=datetime(2026, 12, 25, 19, 21, 52, tzinfo=UTC))
    assert recorded("slurm", "held") == recorded("gridengine", "fits") == Trial()


@pytest.mark.parametrize(
    ("name", "case", "words"),
    [
        ("slurm", "over-walltime", "time limit is invalid"),
        ("slurm", "too-many-gpus", "node configuration"),
        ("gridengine", "over-walltime", '(-l h_rt=10800) cannot run in queue "pequena"'),
    ],
)
def test_a_refusal_is_in_the_schedulers_words(name, case, words):
    assert words in recorded(name, case).refusal


@pytest.mark.parametrize("name", SCHEDULERS)
def test_a_controller_that_is_down_refuses_nothing(name):
    assert recorded(name, "controller-down") is None


@pytest.mark.parametrize(
    ("said", "down"),
    [("Requested node configuration is not available", 2), ("Requested partition configuration not available now", 0)],
)
def test_slurm_refuses_nothing_that_may_only_have_to_wait(run, said, down):
    sbatch = f"echo 'allocation failure: {said}' >&2; exit 1"
    assert trial(run, Slurm(), sbatch=sbatch, sinfo=f"echo down {down}") is None


def test_slurm_is_not_asked_about_a_job_that_needs_its_files(run):
    sbatch = "echo 'sbatch: error: no such file' >&2; exit 1"
    assert trial(run, Slurm(), sbatch=sbatch, sinfo=":").refusal
    assert trial(run, Slurm(), ("nodefile", "hosts"), sbatch=sbatch) is None


@pytest.mark.parametrize(
    ("enforced", "of_partition", "held_by"),
    [("limits", "", "QOSMaxCpuPerUserLimit"), ("limits", "cpu=9(4)", ""), ("associations", "", "")],
)
def test_slurm_promises_no_start_to_a_job_that_its_default_qos_would_hold(run, enforced, of_partition, held_by):
    scontrol = f"""
    record() {{ echo "QOS=$1(1) User Limits= other(1)={{MaxJobsPU=1(1)}} $(id -un)(2)={{MaxTRESPU=$2}}"; }}
    case $* in
        *config) echo 'AccountingStorageEnforce = {enforced}' ;;
        *"partition q") echo 'PartitionName=q AllowQos=ALL QoS=shared MaxTime=1' ;;
        *qos=small,shared) record small 'cpu=4(4),mem=N(0)'; record shared '{of_partition}' ;;
    esac"""
    sacctmgr = "echo 'mine|theirs|large|large'; echo 'mine|mine|small|large,small'"
    sbatch = "echo 'sbatch: Job 1 to start at 9 using 1 processors' >&2"
    answer = trial(run, Slurm(), sbatch=sbatch, scontrol=scontrol, sacctmgr=sacctmgr)
    assert (answer.held_by, answer.starts_at is None) == (held_by, bool(held_by))


def test_grid_engine_does_not_refuse_a_load_value(run):
    qsub = """[[ $* == *mem_free* ]] || { echo 'verification: found suitable queue(s)'; exit; }
        printf 'job requests unknown resource (mem_free)\nverification: no suitable queues\n'; exit 1"""
    asked = ("l", "mem_free=1G")
    assert trial(run, GridEngine(), asked, qsub=qsub, qhost="echo hl:mem_free=8G") == Trial()
    assert "no suitable queues" in trial(run, GridEngine(), asked, qsub=qsub, qhost=":").refusal
    assert trial(run, GridEngine({"verify": "n"}), asked, qsub=qsub, qhost=":") is None


def test_a_job_that_a_site_makes_of_the_trial_is_held_and_deleted(run, tmp_path):
    assert trial(run, GridEngine(), qsub='[[ $* == *" -h" ]] && echo 7.1-3:1', qdel='echo "$*" >deleted') is None
    assert (tmp_path / "deleted").read_text() == "7\n"
