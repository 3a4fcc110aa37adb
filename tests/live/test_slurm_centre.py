"""On the lab's second Slurm cluster, which has three nodes, a submit plug-in, a QOS and a hidden partition."""

import pytest

from clusters.info import overview
from jobs.models import Job
from tests.support import lab, needs
from tests.support.researcher import folder_of

pytestmark = pytest.mark.schedulers("slurm")
QUEUES = [{"name": "short", "max_walltime": "1h"}, {"name": "wide", "max_walltime": "48h"}]


@pytest.fixture
def alice(on_lab):
    needs.lab("slurm-centre")
    return on_lab(
        lab.ALICE,
        scheduler_options={"cluster": "centre"},
        command_prologue="export SLURM_CLUSTERS=lab SBATCH_TIMELIMIT=7",  # As a user's profile may.
        queues=QUEUES,
        applications=[{"name": "script", "queues": ["short", "wide"]}],
    )


def test_cpus_are_on_one_node_for_threads_and_for_mpirun(alice):
    threads = alice.submits("echo $SLURM_JOB_NUM_NODES $SLURM_CPUS_ON_NODE $OMP_NUM_THREADS", cpus=6)
    ranks = alice.submits("mpirun printenv OMP_NUM_THREADS", cpus=3)
    assert [alice.reads(alice.waits_for(job, "completed")) for job in (threads, ranks)] == ["1 6 6\n", "1\n" * 3]
    assert (
        "needs 9 CPUs on one node, and those of short have at most 8" in alice.sends("true", cpus=9).json()["cpus"][0]
    )
    assert "indices up to 100, not 101" in alice.sends("true", array="101").json()["array"][0]


def test_the_site_chooses_the_queue_and_the_time_and_the_job_shows_them(alice):
    job = alice.waits_for(alice.submits("true", name="routed"), "completed")
    assert (job["request"]["queue"], job["request"]["walltime_seconds"]) == ("wide", 1800)
    assert Job.objects.get().queue_name == "wide"


def test_a_job_too_long_for_the_default_queue_is_left_to_the_plug_in_only_if_that_routes_it(alice):
    assert alice.runs("true", name="routed", walltime_seconds=7200)["state"] == "completed"
    assert "It would fit in: wide." in alice.sends("true", walltime_seconds=7200).json()["walltime_seconds"][0]


@pytest.mark.parametrize(
    ("directive", "why"), [("--mem=100G", "of memory per node"), ("-N 5", "up to 3 nodes"), ("-n 30", "up to 24 CPUs")]
)
def test_more_than_the_nodes_have_is_refused(alice, directive, why):
    assert why in alice.checks(f"#!/bin/sh\n#SBATCH {directive}")["findings"][0]["message"]


def test_a_plug_ins_refusal_is_one_whatever_its_words(alice):
    assert "try again next month" in alice.checks("true", name="unlucky", dry_run=True)["findings"][-1]["message"]
    job = alice.runs("true", name="unlucky")
    assert job["explanation"].startswith("The scheduler refused it: Your allocation is temporarily used up")
    assert Job.objects.get().attempts.count() == 1


def test_a_qos_may_exceed_the_partitions_time(alice):
    assert alice.runs("#SBATCH --qos=long -p short -t 3:00:00\ntrue")["state"] == "completed"


def test_a_heterogeneous_job_is_followed_as_one(alice):
    script = "#!/bin/bash\n#SBATCH -n 1 -t 5\n#SBATCH hetjob\n#SBATCH -n 3 -t 5\necho $SLURM_HET_SIZE parts\n"
    job = alice.waits_for(alice.submits(script + "until [ -e go ]; do sleep 0.2; done", hold=True), "held")
    assert alice.asks("release", job).status_code == 202
    job = alice.waits_for(job, "running")
    alice.post("/api/v1/jobs/reload/")
    (folder_of(job) / "go").touch()
    job = alice.reviewed(job)
    assert (job["state"], job["request"]["cpus"], alice.reads(job)) == ("completed", 4, "2 parts\n")


def test_a_cancel_reaches_the_cluster_that_has_the_job_and_its_record_outlasts_the_scheduler(alice):
    job = alice.waits_for(alice.submits("sleep 600"), "running")
    alice.asks("cancel", job)
    assert alice.reviewed(job)["state"] == "cancelled"
    type(alice.cluster).objects.update(scheduler_options={})  # The other cluster has never heard of it.
    assert "JobState=CANCELLED" in alice.opens(f"/jobs/{job['id']}/record/")


def test_a_hidden_partition_of_another_group_is_found(alice):
    secret = overview.known(alice.cluster, alice.registration).queue("secret")
    assert (secret.groups, secret.cpus_per_node) == ([lab.BOB], 8)


def test_own_output_files_are_named_by_pattern_and_start_empty_unless_continued(alice):
    script = (
        "#!/bin/bash\n#SBATCH -a 1-2 -o task-%03a.out -e all.err\necho task $SLURM_ARRAY_TASK_ID | tee /dev/fd/2 -a"
    )
    folder = folder_of(alice.runs(script))
    alice.runs(script, workdir=str(folder))
    assert [(folder / f"task-00{task}.out").read_text() for task in (1, 2)] == ["task 1\n", "task 2\n"]
    assert sorted((folder / "all.err").read_text().splitlines()) == ["task 1", "task 2"]

    first = alice.runs("#SBATCH -o all.err\necho step", workdir=str(folder))
    alice.waits_for(alice.asks("continue", first).json())
    assert (folder / "all.err").read_text() == "step\nstep\n"
