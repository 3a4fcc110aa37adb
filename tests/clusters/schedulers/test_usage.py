"""What jobs have used."""

from dataclasses import replace

import pytest

from clusters.schedulers.gridengine import GridEngine
from clusters.schedulers.registry import SCHEDULERS
from clusters.schedulers.reports import Usage
from clusters.schedulers.slurm import Slurm
from clusters.schedulers.status import JobRef
from clusters.transport.shell import Reply, command
from tests.support.recordings import recording, reply


def usage(run, scheduler, program, text, *ids, status=0):
    jobs = [JobRef(job_id, "a" * 32, 1) for job_id in ids]
    stand_in = {program: f"{command('printf', '%s', text)}; exit {status}"}
    return scheduler.parse_usage(run(scheduler.usage_command("alice", jobs), **stand_in))


@pytest.mark.parametrize("name", ["slurm", "gridengine", "oar", "torque", "openpbs"])
def test_jobs_and_tasks_have_what_they_really_used(name):
    plain, array = recording(name, "insight-usage")["truth"]["job_ids"]
    used = SCHEDULERS[name]().parse_usage(reply(name, "insight-usage"))
    assert used.keys() == {(plain, None), (array, 1), (array, 2)}
    for (job_id, _), each in used.items():
        assert 14 <= each.elapsed_seconds < 40
        assert each.cpu_seconds is None if name == "oar" else 1 <= each.cpu_seconds <= 3
        was_sampled = name != "oar" and (name, job_id) != ("slurm", array)
        assert 100 < each.peak_memory_mb < 120 if was_sampled else each.peak_memory_mb is None


def test_slurms_steps_are_folded_into_their_job(run):
    steps = reply("slurm", "insight-usage-steps").text
    assert usage(run, Slurm(), "sacct", steps, "1") == Slurm().parse_usage(reply("slurm", "insight-usage")) != {}
    assert usage(run, Slurm(), "sacct", steps, "1", status=124) == {}


def test_slurm_counts_the_ranks_of_a_node_together_and_a_zero_as_not_gathered(run):
    rows = """1|TIMEOUT|2026-01-01T00:00:00|1-00:00:10|7-00:00:00||||2
1.batch|CANCELLED|2026-01-01T00:00:00|1-00:00:10|00:01.000|4096K|4096K|1|1
1.0|CANCELLED|2026-01-01T00:00:00|1-00:00:10|7-00:00:00|1.50G|1G|8|2
2|COMPLETED|2026-01-01T00:00:00|00:10:00|00:00:00||||1
2.batch|COMPLETED|2026-01-01T00:00:00|00:10:00|00:00:00|0|0|1|1
3_1|RUNNING|2026-01-01T00:00:00|00:10:00|00:00:00||||1
3_2|CANCELLED by 1001|None|00:00:00|00:00:00||||1
3_[3-9]|PENDING|Unknown|00:00:00|00:00:00||||1
"""
    assert usage(run, Slurm(), "sacct", rows, "1", "2", "3") == {
        ("1", None): Usage(86410, 7 * 86400, 4096),
        ("2", None): Usage(600, None, None),
    }


def test_grid_engines_records_are_picked_by_job(run):
    text = reply("gridengine", "accounting-array").text
    job_id = text.partition("jobnumber")[2].split()[0]
    used = usage(run, GridEngine(), "qacct", text, job_id, "1")
    assert {key[0] for key in used} == {job_id}
    assert len(used) == text.count("jobnumber") > 1
    assert usage(run, GridEngine(), "qacct", text, "1", "2") == {}


def test_grid_engine_adds_up_nodes_but_not_reruns_and_one_process_is_not_a_parallel_job():
    lines = Reply(0, b"7 undefined 25 4 9 9 9 9G\n7 undefined 0 4 60 100.5 2048 2G\n7 undefined 0 4 58 100 2048 1G\n")
    assert GridEngine().parse_usage(lines) == {("7", None): Usage(60, 200.5, 2048)}
    assert GridEngine({"memory_resource": "mem_free"}).parse_usage(lines) == {("7", None): Usage(60, 200.5, None)}


def test_pbs_memory_is_per_node_and_zeros_are_not_measurements():
    def first(*edits):
        recorded = reply("torque", "insight-usage")
        for edit in edits:
            recorded = replace(recorded, stdout=recorded.stdout.replace(*edit, 1))
        return SCHEDULERS["torque"]().parse_usage(recorded)["0", None]

    assert first((b"node01/0", b"a/0-3+b/0-3")).peak_memory_mb == first().peak_memory_mb / 2
    assert first((b"00:00:01", b"00:00:00")).cpu_seconds == 0
    assert first((b"00:00:01", b"00:00:00"), (b"113556kb", b"0kb")) == Usage(24, None, None)
