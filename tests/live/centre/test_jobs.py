"""Jobs on Slurm 24.11, with three compute nodes. A test submits all its jobs first, so that they run side by side."""

import shutil

from clusters.models import Cluster
from tests.support import centre, lab
from tests.support.researcher import folder_of

UNTIL_TOLD = "until [ -e go ]; do sleep 0.1; done"


def test_threads_and_mpirun_stay_on_one_node_and_a_job_of_three_nodes_gets_them_all(alice):
    threads = alice.submits("echo $SLURM_JOB_NUM_NODES $SLURM_CPUS_ON_NODE $OMP_NUM_THREADS", cpus=6)
    ranks = alice.submits("mpirun printenv OMP_NUM_THREADS", cpus=3)
    wide = alice.submits("module load gcc openmpi ranks\nmpirun ranks | sort\nsrun hostname | sort", nodes=3, cpus=3)

    assert [alice.reads(alice.waits_for(job, "completed")) for job in (threads, ranks)] == ["1 6 6\n", "1\n" * 3]
    assert alice.waits_for(wide, "completed")["nodes"] == "cn[1-3]"
    assert alice.reads(wide).splitlines() == ["rank 0 on cn1", "rank 1 on cn2", "rank 2 on cn3", *centre.COMPUTE_NODES]


def test_an_array_fails_with_one_task_and_only_a_job_that_waits_for_any_end_follows_it(bob):
    script = "echo $PORTAL_TASK_INDEX | tee part.$PORTAL_TASK_INDEX\n[ $PORTAL_TASK_INDEX != 3 ] || exit 7"
    array = bob.waits_for(bob.submits(script, array="0,3,10", hold=True), "held")
    needs_success = bob.submits("true", after=[array["id"]])
    needs_an_end = bob.submits("cat part.*", after_any=[array["id"]], workdir_of=array["id"])
    bob.waits_until(needs_an_end, lambda seen: (seen["waiting"] or {}).get("code") == "dependency")
    bob.asks("release", array)

    assert bob.reads(bob.waits_for(needs_an_end, "completed")) == "0\n10\n3\n"
    assert bob.tasks_of(bob.waits_for(array, "failed")) == {0: ("completed", 0), 3: ("failed", 7), 10: ("completed", 0)}
    assert bob.reads(array, task=10) == "10\n"
    assert "had to complete first did not" in bob.waits_for(needs_success, "cancelled")["explanation"]


def test_usage_is_the_schedulers_and_a_job_that_is_killed_for_its_memory_says_so(alice):
    holds = "python3 -c 'import time; block = b\"x\" * 80_000_000; time.sleep({})'"
    fits, too_large = alice.submits(holds.format(2), memory_mb=500), alice.submits(holds.format(600), memory_mb=40)

    usage = {bar["resource"]: bar for bar in alice.reviewed(fits)["usage"]}
    assert [usage[resource]["measured_by"] for resource in ("walltime_seconds", "cpus")] == ["scheduler"] * 2
    assert usage["walltime_seconds"]["used"] >= 2 and usage["memory_mb"]["asked"] == 500
    too_large = alice.reviewed(too_large)
    assert (too_large["state"], too_large["diagnosis"]["code"]) == ("failed", "out_of_memory")
    assert too_large["diagnosis"]["changes"]["memory_mb"] == 80


def test_a_heterogeneous_job_is_followed_as_one(alice):
    script = "#!/bin/bash\n#SBATCH -n 1 -t 5\n#SBATCH hetjob\n#SBATCH -n 3 -t 5\necho $SLURM_HET_SIZE parts\n"
    job = alice.waits_for(alice.submits(script + UNTIL_TOLD, hold=True), "held")
    assert alice.asks("release", job).status_code == 202
    job = alice.waits_for(job, "running")
    alice.post("/api/v1/jobs/reload/")
    (folder_of(job) / "go").touch()
    job = alice.reviewed(job)
    assert (job["state"], job["request"]["cpus"], alice.reads(job)) == ("completed", 4, "2 parts\n")


def test_a_cancel_reaches_the_cluster_that_has_the_job_and_its_record_outlasts_the_scheduler(on_centre):
    alice = on_centre(
        lab.ALICE, scheduler_options={"cluster": "annex"}, command_prologue="export SLURM_CLUSTERS=centre"
    )
    job = alice.waits_for(alice.submits("sleep 600"), "running")
    assert job["nodes"] == "admin"
    alice.asks("cancel", job)
    assert alice.reviewed(job)["state"] == "cancelled"
    Cluster.objects.update(scheduler_options={})  # The other cluster has never heard of it.
    assert "JobState=CANCELLED" in alice.opens(f"/jobs/{job['id']}/record/")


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


def test_a_job_from_a_shell_is_listed_with_its_gpus_and_output_and_can_be_cancelled(on_centre):
    bob, folder = on_centre(lab.BOB, lists_shell_jobs=True), lab.new_folder(lab.BOB, f"/stage/{lab.BOB}")
    centre.run_as(lab.BOB, f"sbatch -D {folder} -J {folder.name} --gpus=a100:2 -o %x.%j --wrap 'hostname; sleep 600'")
    for _ in range(2):
        bob.post("/api/v1/jobs/reload/")
    (job,) = bob.get(f"/api/v1/jobs/?starts={folder.name}").json()["results"]
    assert (job["kind"], job["directory"], job["request"]["gpus"]) == ("shell", str(folder), 2)
    bob.waits_until(job, lambda seen: bob.reads(job) == "cn3\n")
    bob.asks("cancel", job)
    bob.waits_for(job, "cancelled")
    shutil.rmtree(folder)
