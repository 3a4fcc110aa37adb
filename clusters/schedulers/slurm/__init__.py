"""Slurm, with or without accounting."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from clusters.schedulers.base import USUAL_FEATURES, Scheduler
from clusters.schedulers.findings import Finding
from clusters.schedulers.script import Reading
from clusters.schedulers.slurm import (
    budget,
    checks,
    description,
    directives,
    interpreting,
    overview,
    reasons,
    status,
    submit,
    trial,
    usage,
)
from clusters.schedulers.status import JobRef, Overview
from clusters.schedulers.submission import JobSpec
from clusters.transport.shell import command


class Slurm(Scheduler):
    title = "Slurm"
    features = USUAL_FEATURES
    prefix = "#SBATCH"
    other_prefixes = ("#PBS",)
    takes_queue_lists = True
    messages = directives.MESSAGES | checks.MESSAGES
    default_options: ClassVar[Mapping[str, str]] = {"cluster": ""}  # As for -M. Empty is the login node's own.
    querying_programs = ("squeue", "sacct", "sacctmgr", "scontrol", "sinfo", "sbatch --test-only")
    job_id_word = "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}"
    task_number_word = "$SLURM_ARRAY_TASK_ID"
    cpus_word = "$SLURM_CPUS_ON_NODE"
    interactive_id = r"salloc: (?:Pending|Granted) job allocation ([0-9]+)\s"

    scan = staticmethod(directives.scan)
    interpret = staticmethod(interpreting.interpret)
    check = staticmethod(checks.check)
    wrapper_header = staticmethod(submit.wrapper_header)
    why_waiting = staticmethod(reasons.why_waiting)
    limit_in = staticmethod(submit.limit_in)
    version_command = staticmethod(overview.version_command)

    parse_submit = staticmethod(submit.parse_submit)
    parse_trial = staticmethod(trial.parse_trial)
    parse_status = staticmethod(status.parse_status)
    parse_survey = staticmethod(status.parse_survey)
    parse_accounting = staticmethod(status.parse_accounting)
    parse_usage = staticmethod(usage.parse_usage)
    parse_descriptions = staticmethod(description.parse_descriptions)
    parse_version = staticmethod(overview.parse_version)
    parse_overview = staticmethod(overview.parse_overview)
    parse_allocations = staticmethod(budget.parse_allocations)
    charges = staticmethod(budget.charges)

    def check_for(self, overview: Overview, reading: Reading) -> list[Finding]:
        return list(checks.check_for(overview, reading, self.options["cluster"]))

    def submit_command(self, spec: JobSpec) -> str:
        return self._on_cluster(submit.submit_command(spec))

    def trial_command(self, spec: JobSpec) -> str:
        return self._on_cluster(trial.trial_command(spec))

    def interactive_command(self, spec: JobSpec) -> str:
        return f"{self._env('SALLOC_PARTITION', 'SALLOC_CLUSTERS')} {submit.interactive_command(spec)}"

    def node_command(self, job: JobRef, node: str, *, with_terminal: bool = False) -> str:
        """As a variable, since releases before 20.11 overlap by themselves, and would refuse the flag."""
        step = command("srun", f"--jobid={job.job_id}", f"--nodelist={node}", "-N1", "-n1", "--job-name=hpcportal")
        return f"{self._env()} SLURM_OVERLAP=1 {step} {'--pty' if with_terminal else '--unbuffered'}"

    def status_commands(self, login: str, jobs: Sequence[JobRef]) -> list[str]:
        return [*map(self._on_cluster, status.status_commands(login, jobs))]

    def survey_command(self) -> str:
        return self._on_cluster(status.survey_command())

    def accounting_command(self, login: str, jobs: Sequence[JobRef]) -> str:
        return self._on_cluster(status.accounting_command(login, jobs))

    def usage_command(self, login: str, jobs: Sequence[JobRef]) -> str:
        return self._on_cluster(usage.usage_command(login, jobs))

    def describe_commands(self, login: str, jobs: Sequence[JobRef]) -> list[str]:
        return [*map(self._on_cluster, description.describe_commands(login, jobs))]

    def cancel_command(self, job: JobRef) -> str:
        return self._on_cluster(status.cancel_command(job))

    def hold_command(self, job: JobRef) -> str:
        return self._on_cluster(status.hold_command(job))

    def release_command(self, job: JobRef) -> str:
        return self._on_cluster(status.release_command(job))

    def record_command(self, job: JobRef) -> str:
        return self._on_cluster(status.record_command(job))

    def overview_commands(self) -> list[str]:
        return [*map(self._on_cluster, overview.overview_commands())]

    def whole_queue_command(self) -> str:
        return self._on_cluster(overview.whole_queue_command())

    def accounts_command(self, login: str) -> str:
        return self._on_cluster(overview.accounts_command(login))

    def allocations_command(self, login: str) -> str:
        return self._on_cluster(budget.allocations_command(login))

    def _env(self, *unset: str) -> str:
        choice = [f"SLURM_CLUSTERS={self.options['cluster']}"] if self.options["cluster"] else []
        return command("env", *(word for name in (*unset, "SLURM_CLUSTERS") for word in ("-u", name)), *choice)

    def _on_cluster(self, text: str) -> str:
        """All commands must ask the same cluster, whichever a user's profile names."""
        name = self.options["cluster"]
        return f"{command('export', f'SLURM_CLUSTERS={name}') if name else 'unset SLURM_CLUSTERS'}; {text}"
