"""What each scheduler can tell beyond a job's state, asked of the adapters directly."""

import re
import secrets
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from clusters import access
from clusters.schedulers.request import Request
from clusters.schedulers.script import Reading
from clusters.schedulers.status import JobRef, State
from clusters.schedulers.submission import JobSpec
from clusters.transport.paths import RemotePath
from clusters.transport.shell import quote
from tests.support import lab, needs
from tests.support.waiting import until

# Each is completed by one of the options below, and has a name, a queue, two CPUs and ten minutes.
SUBMIT = {
    "slurm": "sbatch -J mine -p pequena -c 2 -t 10 {} --wrap ./job.sh",
    "gridengine": "qsub -N mine -q pequena -pe smp 2 -l h_rt=600 -cwd -S /bin/sh {} <job.sh",
    "oar": "oarsub -n mine -q pequena -l core=2,walltime=0:10 {} ./job.sh | grep OAR_JOB_ID",
    "torque": "qsub -N mine -q pequena -l nodes=1:ppn=2,walltime=600 {} <job.sh",
    "openpbs": "qsub -N mine -q pequena -l select=1:ncpus=2,walltime=600 {} <job.sh",
}
HELD_ARRAY = {
    "slurm": "-H -a 1-2",
    "gridengine": "-h -t 1-2",
    "oar": "--hold --array 2",
    "torque": "-h -t 1-2",
    "openpbs": "-h -J 1-2",
}
TOMORROW = {
    "slurm": "--begin=now+1day",
    "gridengine": "-a $(date -d tomorrow +%Y%m%d%H%M)",
    "oar": """-r "$(date -d tomorrow '+%F %T')" """,
    "torque": "-a $(date -d tomorrow +%Y%m%d%H%M)",
    "openpbs": "-a $(date -d tomorrow +%Y%m%d%H%M)",
}
BURN = "#!/bin/sh\necho out\nawk 'BEGIN { while (n++ < 5e6); }'\n"


class Shell:
    """Alice in a terminal, and an adapter that watches her."""

    def __init__(self, connection, adapter, scheduler):
        self.connection, self.adapter, self.scheduler, self.jobs = connection, adapter, scheduler, []
        self.home = lab.new_folder(lab.ALICE, f"/stage/{lab.ALICE}")

    def submits(self, options="", folder="plain", is_array=False):
        place = quote(self.home / folder)
        prepare = f"mkdir {place} && cd {place} && printf %s {quote(BURN)} >job.sh && chmod +x job.sh"
        reply = self.connection.run(f"{prepare} && {SUBMIT[self.scheduler].format(options)}")
        assert reply.ok, reply
        self.jobs.append(JobRef(re.search("[0-9]+", reply.text)[0], secrets.token_hex(16), 0, is_array))
        return self.jobs[-1]

    def sees(self, job, following=()):
        replies = self.connection.run_all(self.adapter.status_commands(lab.ALICE, following))
        records = self.adapter.parse_status(replies, following)
        return [record for record in records if record.job_id == job.job_id and record.state.is_active]

    def describes(self, job):
        [found] = self.adapter.parse_descriptions(
            self.connection.run_all(self.adapter.describe_commands(lab.ALICE, [job]))
        )
        return found


@pytest.fixture
def shell(alice, scheduler):
    with access.connect(alice.registration) as connection:
        shell = Shell(connection, alice.cluster.adapter, scheduler)
        yield shell
        connection.run_all([shell.adapter.cancel_command(job) for job in shell.jobs])
        shutil.rmtree(shell.home, ignore_errors=True)


@pytest.mark.schedulers("slurm", "gridengine")
def test_a_trial_tells_a_job_that_fits_from_one_that_does_not_and_leaves_nothing(shell, scheduler):
    name = f"trial{secrets.token_hex(4)}"

    def trial(hours):
        request = Request(name=name, queue="pequena", cpus=1, walltime_seconds=hours * 3600)
        spec = JobSpec(request, frozenset(request.given()), Reading(), RemotePath(shell.home / "new"), "a" * 32, 1)
        command = f"cd {shell.home}; export TZ=Asia/Tokyo; {shell.adapter.trial_command(spec)}"
        return shell.adapter.parse_trial(shell.connection.run(command))

    fits, too_long = trial(1), trial(3)
    assert fits.refusal == ""
    assert re.search("time limit|h_rt", too_long.refusal)
    if scheduler == "slurm":
        assert -timedelta(minutes=1) < fits.starts_at - datetime.now(UTC)
    assert name[:8] not in shell.connection.run(shell.adapter.whole_queue_command()).text
    assert not any(shell.home.iterdir())


def test_a_job_that_is_to_start_tomorrow_says_so(shell, scheduler):
    job = shell.submits(TOMORROW[scheduler])

    def explained():
        [record] = shell.sees(job)
        wait = shell.adapter.why_waiting(record.reason)
        is_planned = record.expected_start or scheduler not in ("slurm", "oar")
        return wait and wait.code == "start_time" and is_planned and record

    if start := until(explained).expected_start:
        assert abs(start - datetime.now(UTC) - timedelta(days=1)) < timedelta(minutes=5)


def test_an_array_from_a_shell_is_found_described_and_cancelled(shell, scheduler):
    folder = "a b|c\nd\udce9"
    job = shell.submits(HELD_ARRAY[scheduler], folder, is_array=True)
    for following in ([], [job]):
        seen = shell.sees(job, following)
        assert sorted((each.task_number, each.state, each.mark) for each in seen) == [
            (1, State.HELD, ""),
            (2, State.HELD, ""),
        ]
    assert shell.adapter.why_waiting(seen[0].reason).code == "held"

    found = shell.describes(job)
    assert (found.name, found.queue, found.cpus, found.walltime_seconds) == ("mine", "pequena", 2, 600)
    assert found.directory == RemotePath(shell.home / folder)
    assert abs(found.submitted_at - datetime.now(UTC)) < timedelta(minutes=5)
    assert "mine" in shell.connection.run(shell.adapter.record_command(job)).text

    shell.connection.run(shell.adapter.cancel_command(job))
    until(lambda: not shell.sees(job, [job]))


def test_a_job_from_a_shell_has_its_output_and_usage(shell, scheduler):
    if scheduler == "slurm":
        needs.lab("slurm-accounting")
    job = shell.submits(HELD_ARRAY[scheduler].split()[0])
    output = shell.describes(job).stdout
    assert shell.connection.run(shell.adapter.release_command(job)).ok

    def usage():
        reply = shell.connection.run(shell.adapter.usage_command(lab.ALICE, [job]))
        return shell.adapter.parse_usage(reply).get((job.job_id, None))

    used = until(usage, pause=0.5)
    assert 0 <= used.elapsed_seconds < 60
    if scheduler in ("slurm", "gridengine"):  # The others count whole seconds, or nothing.
        assert 0.02 < used.cpu_seconds < 30
    until(lambda: shell.connection.run(f"cat {quote(output)}").text == "out\n")
