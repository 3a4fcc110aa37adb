"""What Grid Engine and OAR really make of the portal's requests."""

import pytest

from clusters.schedulers.registry import SCHEDULERS
from clusters.schedulers.status import JobRef
from clusters.transport.shell import Reply, quote
from tests.support import lab, needs
from tests.support.researcher import folder_of, side_by_side
from tests.support.waiting import until

pytestmark = pytest.mark.schedulers("gridengine", "oar")
JSV = """#!/bin/bash
while read -r word _; do case $word in
    START) echo STARTED ;;
    BEGIN) echo "RESULT STATE REJECT Your allocation timed out, try again with -P" ;;
    QUIT) exit ;;
esac; done
"""


def ask(commands):
    return [Reply(0, lab.run_as(lab.ALICE, f"{{ {command}\n}} || true").encode()) for command in commands]


def with_limit(on_lab, cpus, **changes):
    application = {"name": "script", "queues": ["pequena"], "cpus": {"max": cpus}}
    return on_lab(lab.ALICE, applications=[application], **changes)


def test_the_overview_knows_the_largest_node_and_array(scheduler):
    needs.lab(scheduler)
    adapter = SCHEDULERS[scheduler]()
    found = adapter.parse_overview(ask(adapter.overview_commands()))
    assert {queue.cpus_per_node for queue in found.queues} == {16}
    assert found.max_array_tasks == {"gridengine": 75_000, "oar": None}[scheduler]


def test_a_job_can_tell_how_many_cpus_it_has_on_its_node(alice, scheduler):
    directive = {"gridengine": "#$ -pe smp 4", "oar": "#OAR -l gpu=1"}[scheduler]
    assert alice.reads(alice.runs(f"#!/bin/bash\n{directive}\necho {SCHEDULERS[scheduler].cpus_word}")) == "4\n"


def test_a_job_from_a_shell_shows_its_gpus(scheduler):
    needs.lab(scheduler)
    submit, cancel = {
        "gridengine": ("echo : | qsub -terse -h -l gpu=2", "qdel"),
        "oar": ("oarsub --hold -l gpu=2 true | sed -n 's/OAR_JOB_ID=//p'", "oardel"),
    }[scheduler]
    adapter, job_id = SCHEDULERS[scheduler](), lab.run_as(lab.ALICE, submit).strip()
    replies = ask(adapter.describe_commands(lab.ALICE, [JobRef(job_id, "", 0)]))
    lab.run_as(lab.ALICE, f"{cancel} {job_id}")
    assert [job.gpus for job in adapter.parse_descriptions(replies)] == [2]


@pytest.mark.schedulers("oar")
def test_whole_gpus_are_refused_only_where_their_cores_are_over_the_limit(on_lab):
    alice = with_limit(on_lab, 4, scheduler_options={"cores_in": "network_address=16,gpu=4"})
    checks = [alice.checks(f"#!/bin/bash\n#OAR -l gpu={count}\ntrue") for count in (1, 2)]
    assert [[(each["level"], each["code"]) for each in check["findings"]] for check in checks] == [
        [],
        [("refuse", "open_ended")],
    ]


@pytest.mark.schedulers("gridengine")
def test_a_jsv_that_says_try_again_has_refused(alice):
    jsv = lab.new_folder(lab.ALICE, f"/stage/{lab.ALICE}") / "jsv"
    lab.run_as(lab.ALICE, f"printf %s {quote(JSV)} >{jsv}; chmod +x {jsv}")
    job = alice.runs(f"#!/bin/bash\n#$ -jsv {jsv}\ntrue")
    assert job["state"] == "failed"
    assert job["explanation"].startswith("The scheduler refused it: Unable to run job: Your allocation timed out")


@pytest.mark.schedulers("gridengine")
def test_an_option_of_another_version_is_judged_by_qsub(alice):
    job = alice.runs("#!/bin/bash\n#$ -umask 022\ntrue")
    assert 'invalid option argument "-umask"' in job["explanation"]


@pytest.mark.schedulers("gridengine")
def test_grid_engine_runs_jobs_as_the_portal_expects(on_lab):
    alice = with_limit(on_lab, 2)
    side_by_side(
        a_slot_range_stays_within_the_limit(alice),
        a_task_finds_its_own_index_folder_and_output_in_grid_engines_variables(alice),
        a_job_that_is_deleted_outside_the_portal_says_that_it_was_killed(alice),
    )


def a_slot_range_stays_within_the_limit(alice):
    job = alice.submits("#!/bin/bash\n#$ -pe smp 1-64\necho $NSLOTS")
    yield
    assert alice.reads(alice.waits_for(job)) in ("1\n", "2\n")


def a_task_finds_its_own_index_folder_and_output_in_grid_engines_variables(alice):
    directives = "#$ -wd run-$USER\n#$ -o node01:out.$TASK_ID,other"
    job = alice.submits(f"#!/bin/bash\n{directives}\necho $SGE_TASK_ID $SGE_STDOUT_PATH", array="0,3")
    yield
    job = alice.waits_for(job)
    for index in (0, 3):
        file = folder_of(job) / f"run-{lab.ALICE}" / f"out.{index}"
        assert file.read_text() == f"{index} {file}\n"


def a_job_that_is_deleted_outside_the_portal_says_that_it_was_killed(alice):
    job = alice.waits_for(alice.submits("#!/bin/bash\ntouch began; sleep 300"), "running")
    until((folder_of(job) / "began").exists)
    lab.run_as(lab.ALICE, f"qdel {job['scheduler_id']}")
    yield
    alice.waits_for(job, "failed")
    assert "It was killed, and Grid Engine does not say by whom." in alice.opens(job)
