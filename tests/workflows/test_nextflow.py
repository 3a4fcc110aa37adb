"""Neither Debian nor conda-forge has Nextflow. A stand-in prints its arguments, and logs as its source does."""

from tests.support.researcher import upload
from tests.support.workflows import counts, jobs_of, progress

STAND_IN = """#!/bin/bash
printf '%s\\n' "${@:5}" "Succeeded : 2"
rest=0123456789abcdef01234567
bad=$PWD/work/ff/000002$rest
mkdir -p "$bad" && echo "no reads" >"$bad/.command.err"
sed 's/^/Jan-01 10:00:00.000 [main] DEBUG nextflow.Session - /' >"$2" <<END
Starting process > RNA:ALIGN
Starting process > SUMMARY
[aa/000001] Cached process > RNA:ALIGN (a)
[SLURM] submitted process RNA:ALIGN (b (2)) > jobId: 72; workDir: $bad
[ff/000002] Submitted process > RNA:ALIGN (b (2))
[cc/000003] Submitted process > RNA:ALIGN (c)
Task completed > TaskHandler[id: 3; name: RNA:ALIGN (c); status: COMPLETED; exit: 0; error: -; \\
workDir: /w/cc/000003$rest]
Task completed > TaskHandler[jobId: 72; id: 2; name: RNA:ALIGN (b (2)); status: COMPLETED; exit: 1; error: -; \\
workDir: $bad started: 1; exited: 2; ]
END
exit 1
"""


def test_run_is_followed_by_its_own_log(ada, cluster, home):
    (home / "nextflow").write_text(STAND_IN)
    (home / "nextflow").chmod(0o755)
    application = cluster.applications.create(name="nf", workflow_engine="nextflow", workflow_setup="PATH=~:$PATH")
    application.queues.set(cluster.queues.all())
    fields = """{"workflow": "main.nf", "config": "'reads=$a *.fq'", "options": "-profile test"}"""
    job = ada.submits(application="nf", files=[upload("main.nf", "workflow {}")], fields=fields)

    seen = progress(ada, job)
    assert (counts(seen), seen["total"]) == ({"RNA:ALIGN": {"completed": 2, "failed": 1}, "SUMMARY": {}}, 3)
    [failed] = jobs_of(ada, job, state="failed")
    assert (failed["label"], failed["scheduler_id"], failed["log_end"]) == ("b (2)", "72", "no reads")
    words = ["run", "main.nf", "-resume", "-ansi-log", "false", "-profile", "test", "--reads", "$a *.fq"]
    assert ada.reads(job, stream="stderr").splitlines()[:-1] == words
    assert ada.results_of(job) == {}
