"""A workflow's run and its cost, on the lab's centre. A stand-in for Snakemake writes a log and leaves a real job."""

import json
import shutil

import pytest

from tests.client.test_study import signed_in
from tests.support import centre, lab, needs
from tests.support.processes import Portal
from tests.support.waiting import until

STAND_IN = """
echo "no reads" >align.log
cat >"$portal_control/$portal_log" <<END
rule align:
    log: align.log
    jobid: 1
    wildcards: sample=b
Error in rule align:
    jobid: 1
END
sbatch --hold -o /dev/null -J "${portal_name}_1" --wrap true
exit 1
"""
RUN = ("submit", "--application", "flow", "--field", "workflow=Snakefile", "Snakefile")


@pytest.fixture
def alice(tmp_path):
    needs.lab("centre")
    root, settings = lab.new_stage_root(), centre.settings()
    flow = {"name": "flow", "queues": ["short"], "workflow": {"engine": "snakemake", "setup": STAND_IN}}
    settings["applications"].append(flow)
    (tmp_path / "portal").mkdir()
    with Portal(tmp_path / "portal", PORTAL_SIGNIN_CLUSTER_CAP="0") as portal:
        portal.import_site(lab.site(**settings, stage_root=root))
        portal.serve()
        shell = signed_in(portal, lab.ALICE, tmp_path)
        shell.write({"Snakefile": "#", "a.sh": "#!/bin/sh\ntrue"})
        yield shell
    centre.cancel_jobs()
    shutil.rmtree(root.format(user=lab.ALICE), ignore_errors=True)


def test_a_failed_run_shows_its_step_and_stays_until_the_job_that_it_left_is_cancelled(alice):
    job = json.loads(alice(*RUN, "--wait", "--json", status=1).stdout)["id"]
    seen = until(lambda: "has left 1 job in the queue" in (text := alice("jobs", job).stdout) and text)
    assert ["align", "0/1", "1", "failed"] in map(str.split, seen.splitlines())
    assert "align (sample=b) has failed." in seen and "\nno reads\n" in seen
    assert "Cancel it first" in alice("remove", job, "--with-folder", status=1).stderr

    assert "Cancelling the 1 job" in alice("cancel", job).stderr
    until(lambda: "has left" not in alice("jobs", job).stdout)
    assert "wf-" not in centre.run("login", "squeue", "-h", "-u", lab.ALICE, "-o", "%j")
    alice("remove", job, "--with-folder")


def test_a_check_says_what_a_cost_leaves_out_adds_up_steps_and_promises_no_start_that_cannot_be(alice):
    centre.renew_allocation(lab.ALICE)
    assert "Each of them is charged too" in alice(*RUN, "--check", "--account", "trial", "--time", "15m").stdout
    too_long = alice("submit", "a.sh", "--check", "--account", "trial", "--time", "45m").stdout
    assert "would wait until there is more" in too_long and "would start" not in too_long and "charged" not in too_long

    step = "script: a.sh, account: trial, time: 18m"
    alice.write({"two.yaml": f"steps:\n  a: {{{step}}}\n  b: {{{step}, after: a}}"})
    assert (
        "0.60 of the 0.50 core-hours left in trial. That may run out." in alice("submit", "two.yaml", "--check").stdout
    )
