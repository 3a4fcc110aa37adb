"""What the portal makes of each scheduler's own words."""

import pytest

from tests.support import lab
from tests.support.researcher import folder_of

TABLE = "name;rate\nfirst;0,5\n\"$(id) 'x'\n#$ -y\";2\nlast;3\n"


def test_a_sweeps_rows_reach_their_tasks_and_only_a_failed_one_runs_again(bob):
    script = 'printf "%s|%s" "$name" "$rate"; [[ $rate != 2 || -e mended ]] || absent-program'
    job = bob.reviewed(bob.submits(script, sweep=TABLE))
    assert [bob.reads(job, task=index) for index in (1, 2, 3)] == ["first|0.5", "$(id) 'x'\n#$ -y|2", "last|3"]
    assert (job["diagnosis"]["code"], job["diagnosis"]["task"]) == ("command_not_found", 2)
    (folder_of(job) / "mended").touch()
    again = bob.waits_for(bob.asks("retry", job).json())
    assert (bob.tasks_of(again), again["directory"]) == ({2: ("completed", 0)}, job["directory"])
    assert bob.reads(again, task=2).endswith("|2")


@pytest.mark.schedulers("slurm", "gridengine")
def test_a_dry_run_gives_the_schedulers_refusal_and_the_modules_that_are_lacking(bob, scheduler):
    impossible = {"slurm": "--constraint=none", "gridengine": "-l arch=none"}[scheduler]
    refused = bob.checks("#!/bin/bash\nmodule load helo", extra_directives=impossible, dry_run=True)
    assert [finding["code"] for finding in refused["findings"]] == ["unknown_module_near", "scheduler_refuses"]
    assert "hello" in refused["findings"][0]["message"] and not refused["ok"]
    taken = bob.checks("#!/bin/bash\nmodule load hello", dry_run=True)
    assert (taken["findings"], taken["scheduler_answered"]) == ([], True)
    assert bool(taken["expected_start"]) == (scheduler == "slurm")
    assert bob.get("/api/v1/clusters/gpu/modules/?search=HEL").json()["count"] >= 1
    assert bob.get("/api/v1/clusters/gpu/load/").json()["results"][0]["free_cpus"] is not None


@pytest.mark.schedulers("slurm")
def test_many_jobs_are_held_and_released_at_once(alice):
    jobs = [alice.waits_for(alice.submits("#!/bin/sh\n#SBATCH --begin=now+1hour"), "queued") for _ in range(2)]
    for action, code in (("hold", "held"), ("release", "start_time")):
        alice.post("/api/v1/jobs/bulk/", {"action": action, "jobs": [job["id"] for job in jobs]}, "application/json")
        assert [
            alice.waits_until(job, lambda seen, code=code: (seen["waiting"] or {}).get("code") == code) for job in jobs
        ]


FROM_A_SHELL = {
    "slurm": "sbatch -J {name} -p pequena job.sh",
    "gridengine": "qsub -N {name} -cwd -q pequena job.sh",
    "oar": "oarsub -n {name} -q pequena ./job.sh",
}


@pytest.mark.schedulers(*FROM_A_SHELL)
def test_a_job_from_a_shell_is_listed_followed_and_cancelled(on_lab, scheduler):
    bob, folder = on_lab(lab.BOB, lists_shell_jobs=True), lab.new_folder(lab.BOB)
    script = "printf '#!/bin/sh\\necho outside; sleep 300\\n' >job.sh; chmod +x job.sh"
    lab.run_as(lab.BOB, f"cd {folder}; {script}; . /etc/profile; {FROM_A_SHELL[scheduler].format(name=folder.name)}")
    for _ in range(2):
        bob.post("/api/v1/jobs/reload/")
    (job,) = bob.get(f"/api/v1/jobs/?starts={folder.name}").json()["results"]
    assert (job["kind"], job["directory"]) == ("shell", str(folder))
    bob.waits_until(job, lambda seen: "outside\n" in bob.reads(job))
    assert all("from a shell" in bob.opens(f"/jobs/{job['id']}/?tab={tab}") for tab in ("stderr", "files", "usage"))
    bob.asks("cancel", job)
    assert bob.reviewed(job)["state"] == "cancelled"
    assert bob.delete(f"/api/v1/jobs/{job['id']}/?with_folder=true").status_code == 204 and folder.exists()


@pytest.mark.schedulers("slurm")
def test_numbers_in_an_output_file_that_others_write_to_are_not_taken_for_ones_own(alice):
    header = "#!/bin/bash\n#SBATCH -o all.log --open-mode=append\n"
    array = alice.submits(header + "echo n=$PORTAL_TASK_INDEX", array="1-2")
    later = alice.submits(header + "echo m=3", after=[array["id"]], workdir_of=array["id"])
    assert alice.results_of(later) == {"m": 3}
    assert not any(row.keys() & {"n", "m"} for row in alice.table_of(array))
    assert "Several tasks write to all.log" in alice.opens(array)

    jobs = [alice.submits(header + "echo a=1")]
    for script in (header + "echo a=2", "#!/bin/bash\n#SBATCH -o all.log\necho a=3; echo b=4"):
        jobs.append(alice.submits(script, after=[jobs[-1]["id"]], workdir_of=jobs[0]["id"], hold=len(jobs) > 1))
    alice.waits_for(jobs[1])
    assert alice.results_of(jobs[0]) == {"a": 1}
    alice.asks("release", jobs[2])
    assert [alice.results_of(job) for job in reversed(jobs)] == [{"a": 3, "b": 4}, {"a": 2}, {"a": 1}]
