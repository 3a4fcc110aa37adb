"""Snakemake submits through its own Slurm executor, from a compute node."""

from tests.support import centre, lab, workflows
from tests.support.workflows import counts, jobs_of, progress


def queued(fields):
    return centre.run("login", "squeue", "-h", "-u", lab.ALICE, "-o", fields).splitlines()


def test_jobs_are_grouped_under_the_run_and_a_cancel_takes_those_that_it_left(on_centre):
    alice = on_centre(lab.ALICE, applications=[workflows.application("wide")], lists_shell_jobs=True)
    bystander = centre.run_as(lab.ALICE, "sbatch --parsable --hold -o /dev/null --wrap true").strip()
    job = workflows.starts(alice, "hold-a", "hold-b", account="trial", walltime_seconds=300)
    progress(alice, job, lambda seen: counts(seen).get("align") == {"running": 2})
    ids, engine = {each["scheduler_id"] for each in jobs_of(alice, job)}, alice.sees(job)["scheduler_id"]
    assert {f"{each} wide trial" for each in ids} < set(queued("%i %P %a"))
    assert {each["scheduler_id"] for each in alice.get("/api/v1/jobs/").json()["results"]} == {engine, bystander}

    # As the kernel would for want of memory. After scancel, the portal would cancel its jobs unasked.
    node = alice.sees(job)["nodes"]
    pids = [line.split()[0] for line in centre.run(node, "scontrol", "listpids", engine).splitlines()[1:]]
    centre.run(node, "runuser", "-u", lab.ALICE, "--", "bash", "-c", f"kill -KILL {' '.join(pids)}; true")
    progress(alice, job, lambda seen: seen["left_behind"] == 2)
    assert "2 of its jobs are still in the queue" in alice.opens(job)
    assert alice.asks("cancel", job).status_code == 202
    assert counts(progress(alice, job))["align"] == {"cancelled": 2}
    assert queued("%i") == [bystander]


def test_cancel_takes_the_engine_and_its_jobs(on_centre):
    alice = on_centre(lab.ALICE, applications=[workflows.application("wide")])
    job = workflows.starts(alice, "hold-a", fields={"config": "samples=a"})
    progress(alice, job, lambda seen: counts(seen).get("align") == {"running": 1})
    alice.asks("cancel", job)
    assert counts(progress(alice, job))["align"] == {"cancelled": 1}
    assert (alice.sees(job)["state"], queued("%i")) == ("cancelled", [])
