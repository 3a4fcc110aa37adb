"""Replies of releases and sites that the lab lacks, written here as Slurm's source prints them."""

import subprocess

import pytest

from clusters.schedulers.script import Option
from clusters.schedulers.slurm import Slurm
from clusters.schedulers.status import State
from clusters.schedulers.submission import Refused, Unsure
from clusters.transport.shell import Reply
from jobs.remote.wrapper import _word

slurm = Slurm()


def listed(state, code="0:0"):
    line = f"N/A|7|N/A|{state}|None|{code}|short|0:01|10:00|2026-01-01T00:00:00|2026-01-01T00:00:01|c1|job.sh\n"
    [record] = slurm.parse_status([Reply(0, line.encode())], [])
    return record


@pytest.mark.parametrize(("printed", "code"), [("3:0", 3), ("0:9", 137), ("768", 3), ("9", 137)])
def test_an_exit_code_is_read_in_either_form(printed, code):
    assert listed("FAILED", printed).exit_code == code


def test_an_expediting_job_is_waiting():
    assert listed("EXPEDITING").state is State.QUEUED


@pytest.mark.parametrize(
    ("state", "is_up"),
    [
        ("IDLE+CLOUD+POWERED_DOWN", True),
        ("IDLE+POWERING_DOWN", True),
        ("MIXED+CLOUD+NOT_RESPONDING+POWERING_UP", True),
        ("DOWN+CLOUD+POWERED_DOWN", False),
        ("IDLE+DRAIN+POWERED_DOWN", False),
        ("IDLE+NOT_RESPONDING", False),
    ],
)
def test_a_node_that_is_off_to_save_energy_is_not_down(state, is_up):
    node = f"NodeName=c1 CPUAlloc=0 CPUTot=8 State={state} Partitions=short\n"
    replies = [Reply(0, text.encode()) for text in ("PartitionName=short State=UP\n", node, "", "", "")]
    overview = slurm.parse_overview(replies)
    assert (overview.nodes[0].is_up, overview.queues[0].free_cpus) == (is_up, 8 * is_up)


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        ("sbatch: error: No hours left, try again\nsbatch: error: cli_filter plugin terminated with error", Refused),
        ("sbatch: error: Welcome\nsbatch: error: Batch job submission failed: Socket timed out on send/recv", Unsure),
    ],
)
def test_only_slurms_own_words_tell_of_an_outage(said, outcome):
    assert isinstance(slurm.parse_submit(Reply(1, b"", said.encode())), outcome)


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("task-%03a.out", "task-012.out"),
        ("%10j %99j %A", "0000000345 0000000345 333"),
        ("%b %2b %r %3r", "2 02 1 001"),
        ("%4x %s %n%t 100%% %q %", "my job batch 00 100% %q %"),
        (r"a\%j", "a%j"),
    ],
)
def test_a_file_name_is_filled_in_as_sbatch_documents(pattern, name):
    job = {"JOB_ID": 345, "ARRAY_JOB_ID": 333, "ARRAY_TASK_ID": 12, "RESTART_COUNT": 1, "JOB_NAME": "my job"}
    word = _word(slurm.interpret([Option("output", pattern, 1)]).stdout)
    environment = {f"SLURM_{key}": str(value) for key, value in job.items()}
    assert subprocess.check_output(["/bin/bash", "-c", f"printf %s {word}"], env=environment, text=True) == name


@pytest.mark.parametrize(
    ("per_job", "per_node", "per_task", "gpus"),
    [("N/A", "gres:gpu:2", "N/A", 4), ("gres/gpu:a100:3", "N/A", "N/A", 3), ("N/A", "N/A", "cpu=2,gres/gpu=1", 8)],
)
def test_a_shell_job_has_its_gpus_where_accounting_does_not_track_them(per_job, per_node, per_task, gpus):
    job = ["7", "7", "N/A", "p", "a", "16", "2", "cpu=16,node=2", "5:00", "N/A", "1", "c1", "ada", "x", "/w", "o", "e"]
    rows = [job, ["7", "N/A", "16", "2", "8", per_job, per_node, per_task]]
    [description] = slurm.parse_descriptions([Reply(0, ("\x1f".join(row) + "\x1e\n").encode()) for row in rows])
    assert description.gpus == gpus
