"""Why a job waits, and until when."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from clusters.schedulers import waiting
from clusters.schedulers.gridengine import reasons as gridengine
from clusters.schedulers.oar import reasons as oar
from clusters.schedulers.pbs import reasons as pbs
from clusters.schedulers.registry import SCHEDULERS
from clusters.schedulers.slurm import reasons as slurm
from clusters.schedulers.status import State
from clusters.transport.shell import Reply
from tests.support.recordings import DATA, recording, reply

BATCH = [name for name, scheduler in SCHEDULERS.items() if scheduler.prefix]


def poll(name, *more, edit=(b"", b"")):
    cases = sorted(file.stem for file in DATA.glob(f"transcripts/{name}/insight-waiting*"))
    replies = [replace(each, stdout=each.stdout.replace(*edit)) for each in (reply(name, case) for case in cases)]
    return SCHEDULERS[name]().parse_status([*replies, *more], [])


def waiter(name, code, *more, **changes):
    waits = recording(name, "insight-waiting")["truth"]["waits"]
    return next(record for record in poll(name, *more, **changes) if waits.get(record.job_id) == code)


@pytest.mark.parametrize("name", BATCH)
def test_each_job_waits_for_its_true_reason(name):
    truth = recording(name, "insight-waiting")["truth"]["waits"]
    records = [record for record in poll(name) if record.job_id in truth and record.state is not State.RUNNING]
    waits = {record.job_id: SCHEDULERS[name]().why_waiting(record.reason) for record in records}
    assert {job_id: wait.code for job_id, wait in waits.items()} == truth
    assert all(waiting.SENTENCES[wait.code] % wait.values for wait in waits.values())
    assert {record.mark for record in records} == {""}


def test_every_rule_has_a_sentence_and_every_sentence_a_rule():
    assert {code for each in (slurm, gridengine, oar, pbs) for _, code in each.RULES} == set(waiting.SENTENCES)


def test_a_sentence_says_that_a_job_will_not_start_only_if_that_is_certain():
    assert {code for code, text in waiting.SENTENCES.items() if "will n" in text} == waiting.NEVER


@pytest.mark.parametrize("name", SCHEDULERS)
@pytest.mark.parametrize("reason", ["", "SomethingNew"])
def test_an_unknown_reason_is_not_explained(name, reason):
    assert SCHEDULERS[name]().why_waiting(reason) is None


@pytest.mark.parametrize(
    ("reason", "code", "is_never"),
    [
        ("QOSMaxCpuPerUserLimit", "user_cpus", False),
        ("QOSMaxCpuPerJobLimit", "over_cpus", True),
        ("AssocMaxCpuMinutesPerJobLimit", "over_limit", True),
        ("AssocMaxJobsLimit", "user_jobs", False),
        ("AssocGrpCPUMinutesLimit", "allowance", False),
        ("AssocGrpCPURunMinutesLimit", "shared_limit", False),
        ("PartitionTimeLimit", "over_time", True),
        ("PartitionNodeLimit", "no_nodes_now", False),
        ("ReqNodeNotAvail, UnavailableNodes:n[1-4]", "nodes_unavailable", False),
        ("ReqNodeNotAvail, Reserved for maintenance", "reserved", False),
        ("launch failed requeued held", "held_after_failure", True),
    ],
)
def test_slurm_tells_a_limit_on_one_job_from_a_limit_on_many(reason, code, is_never):
    assert (slurm.why_waiting(reason).code, code in waiting.NEVER) == (code, is_never)


@pytest.mark.parametrize(
    ("name", "code", "edit"),
    [
        ("gridengine", "short_of", (b"gpu=4.000000", b"gpu=1.000000")),
        ("gridengine", "short_of", (b'host "node01"', b'host "node02"')),
        ("gridengine", "no_nodes_now", (b"offers 0 slots", b"offers 3 slots")),
        ("openpbs", "resources", (b"(R: 9 A: ", b"(R: 9 A: 1")),
    ],
)
def test_a_reason_does_not_change_with_the_load(name, code, edit):
    assert any(edit[0] in file.read_bytes().replace(b"\\", b"") for file in DATA.glob(f"transcripts/{name}/insight-w*"))
    assert waiter(name, code, edit=edit).reason == waiter(name, code).reason


def test_grid_engine_says_never_only_if_every_queue_of_the_job_is_unfit():
    remarks = [
        '(-l h_rt=9999) cannot run in queue "short" because of cluster queue',
        'queue instance "long@n1" dropped because it is full',
    ]
    codes = [
        gridengine.why_waiting(gridengine.main_reason(remarks, queues))
        for queues in (["short"], ["short", "long"], [], ["other"])
    ]
    assert [wait and wait.code for wait in codes] == ["impossible", "resources", "resources", None]


@pytest.mark.parametrize(
    ("name", "code", "start"),
    [
        ("slurm", "start_time", datetime(2030, 1, 1, tzinfo=UTC)),
        ("slurm", "dependency", None),
        ("oar", "resources", datetime(2026, 12, 25, 19, 27, 27, tzinfo=UTC)),
        ("openpbs", "resources", datetime(2026, 12, 25, 21, 24, 16, tzinfo=UTC)),
    ],
)
def test_the_schedulers_estimate_comes_with_the_poll(name, code, start):
    assert waiter(name, code).expected_start == start


def test_oar_is_asked_for_plans_only_while_a_job_waits_and_need_not_give_them(run, tmp_path):
    scheduler = SCHEDULERS["oar"]()
    for state, calls in (("Running", 1), ("Waiting", 3)):
        oarstat = (
            f"""echo >>calls; [[ $2 == -u ]] || {{ echo '{{ "cut'; exit; }}; echo '{{"1": {{"state": "{state}"}}}}'"""
        )
        [record] = scheduler.parse_status([run(*scheduler.status_commands("alice", []), oarstat=oarstat)], [])
        assert (record.job_id, len((tmp_path / "calls").read_text())) == ("1", calls)


@pytest.mark.parametrize(
    ("delay", "start"),
    [
        (" 1:02:00:07", datetime(2027, 1, 1, 1, 0, 8, tzinfo=UTC)),
        (" 1:02:00:08", datetime(2027, 1, 1, 1, 0, 8, tzinfo=UTC)),
        ("   00:01:08", datetime(2026, 12, 30, 23, 1, 8, tzinfo=UTC)),
        ("   INFINITY", None),
    ],
)
def test_maui_gives_torque_its_estimates(run, delay, start):
    """The stand-in prints what Maui's source does. No recording exists."""
    job_id = waiter("torque", "no_nodes_now").job_id
    showstart = f"""[[ $1 == {job_id} ]] || {{ echo "ERROR:    cannot locate job '$1'" >&2; exit 1; }}
        printf 'job %s requires 9 procs for 2:00:00\nEarliest start in      {delay} on Fri Jan  1 01:00:08\n' $1
        printf 'Earliest completion in  1:04:00:07 on Fri Jan  1 03:00:08\nBest Partition: DEFAULT\n\n'"""
    now = datetime(2026, 12, 30, 23, tzinfo=UTC).timestamp()
    programs = {"qselect": f"printf '%s.server\n' 900 {job_id} 901", "date": f"echo {now:.0f}", "showstart": showstart}
    answer = run(SCHEDULERS["torque"]().status_commands("alice", [])[1], **programs)
    assert waiter("torque", "no_nodes_now", answer).expected_start == start


def test_torque_without_maui_has_no_estimates():
    assert not any(record.expected_start for record in poll("torque", Reply(1)))
