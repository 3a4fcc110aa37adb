"""Jobs that were submitted without the portal."""

import json
import os
import subprocess

import pytest

from clusters.schedulers.oar import OAR
from clusters.schedulers.pbs import OpenPBS
from clusters.schedulers.registry import SCHEDULERS
from clusters.schedulers.reports import TASK
from clusters.schedulers.slurm import Slurm
from clusters.schedulers.status import JobRef, State
from clusters.transport.shell import Reply
from tests.support.recordings import DATA, reply

ODD = "a b|c\nd\udce9"
TOKEN = "ab" * 16


def described(name):
    cases = sorted(file.stem for file in DATA.glob(f"transcripts/{name}/insight-descriptions*"))
    found = SCHEDULERS[name]().parse_descriptions([reply(name, case) for case in cases])
    return sorted(found, key=lambda job: int(job.job_id))


@pytest.mark.parametrize(
    ("name", "job_name"),
    [("slurm", "n|a\nm\ufffd"), ("gridengine", "a|b&<"), ("oar", "n\ufffd"), ("torque", "mine"), ("openpbs", "mine")],
)
def test_a_job_with_an_odd_name_and_folder_keeps_them_and_its_request(name, job_name):
    job = described(name)[0]
    assert (job.name, str(job.directory)) == (job_name, f"/stage/alice/insight/{name}/{ODD}")
    assert (job.queue, job.account, job.cpus, job.gpus, job.walltime_seconds) == ("pequena", "research", 2, 1, 600)
    assert job.memory_mb == (None if name == "oar" else 1500)
    assert f"{job.submitted_at:%F %H %Z}" == "2026-12-25 19 UTC"


# The files that appeared when the jobs ran. `#` is the task's number, and `@` the job's id.
@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("slurm", ["slurm-@_#.out slurm-@_#.out", "logs/sweep-0000@_#.alice.% None", "o.@ e%j"]),
        (
            "gridengine",
            ["logs/quick.sh.o@.# quick.sh.e@.#", "logs/sweep-@.# logs/sweep-@.#", "~/true.o@ ~/ins-e.alice"],
        ),
        ("oar", ["logs/all None", "logs/sweep.@ OAR.sweep.@.stderr"]),
        (
            "torque",
            [
                "logs/quick.sh.o@-# quick.sh.e@-#",
                "logs/sweep-#.@[#].node01-# logs/sweep-#.@[#].node01-#",
                "~/quick.sh.o@ logs/quick.sh.e@",
            ],
        ),
        ("openpbs", ["logs/@[#].node01.OU quick.sh.e@.#", "logs/o.# logs/o.#", "~/quick.sh.o@ logs/@.node01.ER"]),
    ],
)
def test_output_is_found_where_the_scheduler_put_it(name, files):
    def short(job):
        paths = f"{job.stdout} {job.stderr}".replace(f"/stage/alice/insight/{name}/", "")
        return paths.replace("/home/alice", "~").replace(TASK, "#").replace(job.job_id, "@")

    assert list(map(short, described(name)[1:])) == files


def test_a_line_break_in_its_folder_does_not_make_our_job_a_strangers():
    row = "{0}|{0}|N/A|RUNNING|None|0|q|0:01|1:00|N/A|N/A|n1|{1}\n"
    text = row.format(1, f"/a|b\nc/.portal/{TOKEN}/job.1") + row.format(2, "(null)")
    assert [record.mark for record in Slurm().parse_status([Reply(0, text.encode())], [])] == [f"{TOKEN}.1", ""]


def test_an_oar_array_is_one_job_until_its_last_task_and_is_followed_as_it_was_first_seen():
    def seen(indices, *jobs):
        entries = {
            str(9 + index): {"state": "Running", "array_id": 10, "array_index": index, "command": "./x"}
            for index in indices
        }
        records = OAR().parse_status([Reply(0, json.dumps(entries).encode())], jobs)
        return [(record.job_id, record.task_number) for record in records]

    assert seen([1, 2]) == [("10", 1), ("10", 2)]
    assert seen([2]) == [("10", 2)]
    assert seen([1]) == [("10", None)]
    assert seen([1], JobRef("10", TOKEN, 0, is_array=True)) == [("10", 1)]
    assert seen([1, 2], JobRef("10", TOKEN, 0)) == [("10", None), ("10", 2)]


@pytest.mark.parametrize(("script", "state"), [("job.sh", State.QUEUED), (f".portal/{TOKEN}/job.1", State.HELD)])
def test_a_job_from_a_shell_may_wait_for_one_that_is_not_listed(script, state):
    lines = ["job_state = H", "Hold_Types = s", "depend = afterany:5.server", f"Submit_arguments = {script}"]
    text = "Job Id: 6.server\n" + "".join(f"    {line}\n" for line in lines) + "\n"
    [record] = OpenPBS().parse_status([Reply(0, text.encode())], [])
    assert record.state is state
    assert OpenPBS().why_waiting(record.reason).code == ("dependency" if state is State.QUEUED else "dependency_gone")


@pytest.mark.parametrize(
    ("name", "attributes"),
    [
        ("torque", ["Resource_List.gres = gpus:4"]),
        ("torque", ["req_information.task_count.0 = 2", "req_information.gpus.0 = 2"]),
        ("openpbs", ["Resource_List.ngpus = 4", "Resource_List.select = 2:ngpus=2:model='a b'"]),
    ],
)
def test_a_pbs_job_shows_its_gpus_however_it_asked(name, attributes):
    text = "Job Id: 6.server\n" + "".join(f"    {line}\n" for line in ["Job_Name = x", *attributes]) + "\n"
    assert [job.gpus for job in SCHEDULERS[name]().parse_descriptions([Reply(0, text.encode())])] == [4]


@pytest.mark.parametrize(("environment", "amount", "gpus"), [("mpi4", "2", 4), ("mpi", "2", 2), ("smp", "2(A100)", 2)])
def test_a_grid_engine_job_shows_gpus_that_are_given_per_node(environment, amount, gpus):
    text = (
        f"<JB_job_number>6</JB_job_number><JB_pe>{environment}</JB_pe><JB_pe_range><RN_min>8</RN_min></JB_pe_range>"
        f"<JB_hard_resource_list><CE_name>gpu</CE_name><CE_stringval>{amount}</CE_stringval></JB_hard_resource_list>"
    )
    engine = SCHEDULERS["gridengine"]({"gpus_per": "node", "fixed_pes": "mpi4=4"})
    assert [job.gpus for job in engine.parse_descriptions([Reply(0, f"{text}</djob_info>".encode())])] == [gpus]


@pytest.mark.parametrize(
    ("folder", "file"),
    [("10^3", "out"), ("a^,10^-3", "r^2"), ("ação €^2", "日本^ é"), ("plain", "x^2"), ("caf\udce9", "n\udcf3")],
)
def test_openpbs_tells_a_real_caret_from_one_that_stands_for_a_byte(tmp_path, folder, file):
    def printed(path):
        return b"".join(b"^%c" % ((byte + 64) % 256) if byte > 127 else b"%c" % byte for byte in os.fsencode(path))

    folder = tmp_path / folder
    folder.mkdir()
    variables = b"PBS_O_WORK\n\tDIR=%s,PBS_O_QUEUE=q" % printed(folder).replace(b",", b"\\,")
    lines = [b"Job_Name = x", b"Output_Path = login:" + printed(folder / file), b"Variable_List = " + variables]
    (tmp_path / "qstat").write_bytes(b"#!/bin/sh\ncat <<'END'\nJob Id: 6.s\n    %s\n\nEND\n" % b"\n    ".join(lines))
    (tmp_path / "qstat").chmod(0o755)
    commands = OpenPBS().describe_commands("ada", [JobRef("6", "", 0)])
    said = [subprocess.check_output(["bash", "-c", f"PATH={tmp_path}:$PATH; {each}"]) for each in commands]
    [job] = OpenPBS().parse_descriptions([Reply(0, each) for each in said])
    assert (str(job.directory), str(job.stdout)) == (str(folder), str(folder / file))
