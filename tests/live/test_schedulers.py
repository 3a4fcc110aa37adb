"""The same promises on every scheduler, for real."""

import pytest

from clusters.schedulers.base import Feature
from tests.live.conftest import IN_THE_LAB
from tests.support import lab
from tests.support.researcher import folder_of, side_by_side, upload
from tests.support.waiting import until

UNTIL_TOLD = "until [ -e go ]; do sleep 0.2; done\n"
CPUS = {
    "slurm": "echo $SLURM_CPUS_ON_NODE",
    "gridengine": "echo $NSLOTS",
    "oar": "wc -l <$OAR_NODE_FILE",
    "torque": "wc -l <$PBS_NODEFILE",
    "openpbs": "wc -l <$PBS_NODEFILE",
}
GPUS_IN_RECORD = {"slurm": "gpu:2", "gridengine": "gpu=2", "oar": "gpu=2", "torque": "gpus=2", "openpbs": "ngpus = 2"}
MEMORY_IN_RECORD = {"slurm": "mem=1500M", "gridengine": "h_vmem=", "torque": "mem = 1500mb", "openpbs": "mem = 1500mb"}


def ending(job):
    return job["state"], job["exit_code"]


def test_jobs_run_wait_and_end_as_they_were_told(alice, bob, scheduler):
    stories = [
        a_job_is_stopped_at_its_time_limit(alice, scheduler),
        scripts_find_their_inputs_and_end_with_their_own_codes(bob),
        output_is_readable_while_the_job_runs_and_a_cancelled_job_is_not_completed(alice),
    ]
    features = alice.cluster.adapter.features
    if scheduler in IN_THE_LAB or features >= {Feature.ARRAYS, Feature.HOLD}:  # A new adapter may lack them as yet.
        stories += [
            every_task_gets_its_index_as_written_and_one_failure_fails_the_array(bob),
            a_held_job_starts_when_released_and_can_be_cancelled_before(alice),
            a_waiting_job_can_be_held(alice, scheduler),
            after_a_failure_only_after_any_runs(alice),
            a_throttled_array_runs_one_task_at_a_time_and_a_dependant_waits_for_all_and_can_use_its_folder(alice),
        ]
    if features >= {Feature.ARRAYS, Feature.AFTER, Feature.AFTER_ANY}:
        stories.append(a_dependant_that_the_scheduler_has_comes_to_wait_for_a_retried_task_too(alice))
    side_by_side(*stories)


def scripts_find_their_inputs_and_end_with_their_own_codes(bob):
    numbers = "1\n2\n3\n4\n10\n"
    total = bob.submits(
        "print(sum(map(int, open('input'))))", application="gpuserial", files=[upload("input", numbers)]
    )
    module = bob.submits("module load hello\necho $HELLO_VERSION\n", name="simulação 1; rm -rf ~")
    failures = {code: bob.submits(f"echo wrong >&2; exit {code}") for code in (3, 99, 100)}
    yield
    total, module, *failed = bob.waits_for_all(total, module, *failures.values())
    assert ending(total) == ("completed", 0)
    assert (folder_of(total) / f"o.{total['scheduler_id']}").read_text() == "20\n"
    assert "node0" in total["nodes"]
    assert bob.reads(module) == "1.0\n"
    for code, job in zip(failures, failed, strict=True):
        assert ending(job) == ("failed", code)
        assert bob.reads(job, stream="stderr") == "wrong\n"


def output_is_readable_while_the_job_runs_and_a_cancelled_job_is_not_completed(alice):
    job = alice.submits("trap 'exit 0' TERM\necho started\nsleep 900 & wait")
    yield
    alice.waits_for(job, "running")
    until(lambda: alice.reads(job) == "started\n")
    alice.asks("cancel", job)
    yield
    assert ending(alice.waits_for(job)) == ("cancelled", None)


def a_job_is_stopped_at_its_time_limit(alice, scheduler):
    jobs = [alice.submits("sleep 300", walltime_seconds=10)]
    if scheduler == "slurm":  # Its shortest limit is a minute, so the end is brought forward.
        job_id = alice.waits_for(jobs[0], "running", "timeout")["scheduler_id"]
        lab.run_as(lab.ALICE, f"scontrol update JobId={job_id} EndTime=now+1 || true")
    if scheduler == "gridengine":
        jobs.append(alice.submits("#!/bin/bash\n#$ -l s_rt=10\nsleep 300"))  # A soft limit.
    yield from range(4)  # Its wait is the longest, so it comes last.
    assert [alice.waits_for(job, seconds=240)["state"] for job in jobs] == ["timeout"] * len(jobs)


def a_held_job_starts_when_released_and_can_be_cancelled_before(alice):
    released, cancelled = (alice.waits_for(alice.submits("echo ran", hold=True), "held") for _ in range(2))
    assert alice.asks("release", released).status_code == 202
    alice.asks("cancel", cancelled)
    yield
    assert [job["state"] for job in alice.waits_for_all(released, cancelled)] == ["completed", "cancelled"]
    assert (alice.reads(released), alice.reads(cancelled)) == ("ran\n", "")


def a_waiting_job_can_be_held(alice, scheduler):
    if scheduler == "openpbs":
        return  # Its dependants wait in the portal.
    first = alice.waits_for(alice.submits("true", hold=True), "held")
    second = alice.waits_for(alice.submits("true", after=[first["id"]]), "queued")
    assert alice.asks("hold", second).status_code == 202
    yield
    alice.waits_for(second, "held")
    alice.asks("release", first)
    yield
    alice.waits_for(first)
    assert alice.sees(second)["state"] == "held"
    alice.asks("release", second)
    yield
    assert alice.waits_for(second)["state"] == "completed"


def every_task_gets_its_index_as_written_and_one_failure_fails_the_array(bob):
    job = bob.submits("echo task $PORTAL_TASK_INDEX\n[ $PORTAL_TASK_INDEX != 3 ] || exit 7", array="0,3,10")
    yield
    job = bob.waits_for(job)
    assert ending(job) == ("failed", 7)
    assert job["task_counts"] == {"completed": 2, "failed": 1}
    assert bob.tasks_of(job) == {0: ("completed", 0), 3: ("failed", 7), 10: ("completed", 0)}
    assert bob.reads(job, task=10) == "task 10\n"
    assert (folder_of(job) / f"o.{job['scheduler_id']}.0").read_text() == "task 0\n"


def a_throttled_array_runs_one_task_at_a_time_and_a_dependant_waits_for_all_and_can_use_its_folder(alice):
    first = alice.submits("mkdir busy || exit 1\nsleep 2\necho $PORTAL_TASK_INDEX >>parts\nrmdir busy", array="1,4%1")
    second = alice.submits("sort parts", after=[first["id"]], workdir_of=first["id"])
    yield from range(2)
    second = alice.waits_for(second)
    assert (alice.waits_for(first)["task_counts"], alice.reads(second)) == ({"completed": 2}, "1\n4\n")
    assert second["directory"] == alice.sees(first)["directory"]


def a_dependant_that_the_scheduler_has_comes_to_wait_for_a_retried_task_too(alice):
    script = f"[[ $n == 2 || $MENDED ]] || exit 1\n{UNTIL_TOLD}\necho score=$n | tee -a parts"
    first = alice.submits(script, sweep="n\n1\n2")
    second = alice.waits_for(alice.submits("sort parts", after=[first["id"]], workdir_of=first["id"]), "queued")
    yield
    first = alice.waits_until(first, lambda seen: seen["task_counts"].get("failed"))
    alice.goes_on("retry", first, environment={"MENDED": "yes"})
    in_its_place = alice.waits_for({"id": alice.sees(second)["follow_ups"][0]}, "queued")
    (folder_of(first) / "go").touch()
    yield from range(2)
    assert alice.reads(alice.waits_for(in_its_place)) == "score=1\nscore=2\n"
    assert "has made way" in alice.waits_for(second)["explanation"]
    assert [(row["state"], row["score"]) for row in alice.table_of(first)] == [("completed", 1), ("completed", 2)]


def after_a_failure_only_after_any_runs(alice):
    first = alice.waits_for(alice.submits("exit 3", name="first", hold=True), "held")
    needs_success = alice.waits_for(alice.submits("touch ran", after=[first["id"]]), "queued", "submitting")
    needs_an_end = alice.waits_for(alice.submits("true", after_any=[first["id"]]), "queued", "submitting")
    alice.asks("release", first)
    yield
    needs_success = alice.waits_for(needs_success)
    assert needs_success["state"] == "cancelled"
    assert "had to complete first did not (first)" in needs_success["explanation"]
    assert alice.waits_for(needs_an_end)["state"] == "completed"
    assert not (folder_of(needs_success) / "ran").exists()
    assert alice.runs("true", after=[first["id"]])["state"] == "cancelled"


def test_the_scheduler_gets_the_cpus_gpus_memory_and_account(alice, scheduler):
    script = f"#!/bin/bash\n{CPUS[scheduler]}\nmpirun -np 2 echo rank\n{UNTIL_TOLD}"
    memory = {"memory_mb": 1500} if scheduler in MEMORY_IN_RECORD else {}
    job = alice.submits(script, application="gpuparalela", cpus=2, gpus=2, account="research", **memory)
    job = alice.waits_for(job, "running")
    record = alice.opens(f"/jobs/{job['id']}/record/")
    (folder_of(job) / "go").touch()
    assert GPUS_IN_RECORD[scheduler] in record
    assert MEMORY_IN_RECORD.get(scheduler, "") in record
    assert "research" in record
    assert alice.reads(alice.waits_for(job)).split() == ["2", "rank", "rank"]


def test_a_refusal_by_the_scheduler_fails_the_job_with_its_words(on_lab):
    alice = on_lab(lab.ALICE, queues=[{"name": "nowhere"}], applications=[{"name": "script", "queues": ["nowhere"]}])
    job = alice.runs("true")
    assert (job["state"], job["scheduler_id"]) == ("failed", None)
    assert job["explanation"].startswith("The scheduler refused it: ")
    assert "queue" in job["explanation"].lower() or "partition" in job["explanation"]


def test_the_clusters_page_shows_the_nodes(alice):
    assert "of 16 CPUs in use" in alice.opens("/clusters/gpu/load/")


@pytest.mark.schedulers("slurm")
def test_an_override_gives_exactly_that_total(alice):
    asked = {"-c 2": 6, "-c 4": 3, "-N 1 --ntasks-per-node=4": 2, "-n 2 -c 2": None}
    jobs = [alice.submits(f"#!/bin/sh\n#SBATCH {line}\necho $SLURM_CPUS_ON_NODE", cpus=asked[line]) for line in asked]
    assert [int(alice.reads(job)) for job in alice.waits_for_all(*jobs)] == [6, 3, 2, 4]


@pytest.mark.schedulers("slurm")
def test_a_queues_own_settings_leave_a_scripts_shape_and_memory_alone(alice):
    alice.cluster.queues.update(max_nodes=1, extra_directives="--mem-per-cpu=200M")
    script = "#!/bin/sh\n#SBATCH --cpus-per-gpu=3 --gres=gpu:1 --mem=1G\nsrun sh -c 'echo $SLURM_MEM_PER_NODE'"
    jobs = alice.submits(script), alice.submits(script, gpus=2)
    assert [alice.reads(job) for job in alice.waits_for_all(*jobs)] == ["1024\n"] * 2


@pytest.mark.schedulers("slurm")
def test_a_scripts_own_folder_input_and_outputs_are_obeyed(alice):
    (folder := lab.new_folder(lab.ALICE, "/tmp")).chmod(0o777)
    lab.run_as(lab.ALICE, f"cd {folder}; mkdir sub; echo new >sub/in; echo old >sub/result")
    script = "#!/bin/sh\n#SBATCH -D sub -i in -o result -e /dev/null --open-mode=truncate\ncat"
    job = alice.runs(script, workdir=str(folder))
    assert (
        (alice.reads(job), alice.reads(job, stream="stderr"))
        == ((folder / "sub/result").read_text(), "")
        == ("new\n", "")
    )
