"""Torque, with or without Maui, and OpenPBS. What differs between them is in `dialects`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from clusters.schedulers.base import USUAL_FEATURES, Feature, Scheduler
from clusters.schedulers.findings import Finding
from clusters.schedulers.pbs import (
    allocation,
    arrays,
    description,
    directives,
    interpreting,
    maui,
    outputs,
    overview,
    reasons,
    resources,
    status,
    submit,
    usage,
)
from clusters.schedulers.pbs.dialects import OPENPBS, TORQUE, Dialect
from clusters.schedulers.reports import Description
from clusters.schedulers.request import Array, Request
from clusters.schedulers.script import Line, Option, Reading
from clusters.schedulers.status import JobRef, Overview, Record
from clusters.schedulers.submission import Accepted, JobSpec, Refused, Unsure
from clusters.transport.shell import Reply


class PBS(Scheduler):
    dialect: Dialect
    features = USUAL_FEATURES
    prefix = directives.PREFIX
    messages = directives.MESSAGES | interpreting.MESSAGES | resources.MESSAGES | allocation.MESSAGES
    querying_programs = ("qstat", "qselect", "pbsnodes", "showstart")
    job_id_word = outputs.JOB_NUMBER
    task_number_word = f"${arrays.NUMBER_VARIABLE}"
    interactive_id = r"qsub: waiting for job ([0-9]+)\S* to start"

    def scan(self, lines: Sequence[Line]) -> tuple[list[Option], list[Finding]]:
        return directives.scan(lines, self.dialect)

    def interpret(self, options: Sequence[Option]) -> Reading:
        return interpreting.interpret(options, self.dialect, self.options["extra_resources"].replace(",", " ").split())

    def check(self, request: Request, overridden: frozenset[str], reading: Reading) -> list[Finding]:
        return list(allocation.check(request, overridden, reading, self.dialect))

    def task_numbers(self, array: Array) -> Sequence[int]:
        return arrays.task_numbers(array, self.dialect)

    def wrapper_header(self, spec: JobSpec) -> list[str]:
        return submit.wrapper_header(spec, self.dialect)

    def submit_command(self, spec: JobSpec) -> str:
        return submit.submit_command(spec, self.dialect)

    def interactive_command(self, spec: JobSpec) -> str:
        return submit.interactive_command(spec, self.dialect)

    def parse_submit(self, reply: Reply) -> Accepted | Refused | Unsure:
        return submit.parse_submit(reply, self.dialect)

    def status_commands(self, login: str, jobs: Sequence[JobRef]) -> list[str]:
        return [status.status_command(login, self.dialect)]

    def parse_status(self, replies: Sequence[Reply], jobs: Sequence[JobRef]) -> list[Record]:
        return status.parse_status(replies[0], self.dialect)

    def accounting_command(self, login: str, jobs: Sequence[JobRef]) -> str:
        return status.accounting_command(jobs, self.dialect)

    def parse_accounting(self, reply: Reply, jobs: Sequence[JobRef]) -> list[Record]:
        return status.parse_accounting(reply, self.dialect)

    survey_command = staticmethod(status.survey_command)
    parse_survey = staticmethod(status.parse_survey)
    why_waiting = staticmethod(reasons.why_waiting)

    def usage_command(self, login: str, jobs: Sequence[JobRef]) -> str:
        return usage.usage_command(jobs, self.dialect)

    parse_usage = staticmethod(usage.parse_usage)

    def describe_commands(self, login: str, jobs: Sequence[JobRef]) -> list[str]:
        return description.describe_commands(jobs, self.dialect)

    def parse_descriptions(self, replies: Sequence[Reply]) -> list[Description]:
        return description.parse_descriptions(replies, self.dialect)

    def cancel_command(self, job: JobRef) -> str:
        return status.action_command("qdel", job)

    def hold_command(self, job: JobRef) -> str:
        return status.action_command("qhold", job)

    def release_command(self, job: JobRef) -> str:
        return status.action_command("qrls", job)

    def record_command(self, job: JobRef) -> str:
        return status.record_command(job, self.dialect)

    def version_command(self) -> str:
        return "qstat --version"

    def parse_version(self, reply: Reply) -> str | None:
        return overview.parse_version(reply, self.dialect)

    def overview_commands(self) -> list[str]:
        return overview.overview_commands(self.dialect)

    def parse_overview(self, replies: Sequence[Reply]) -> Overview:
        return overview.parse_overview(replies, self.dialect)

    def whole_queue_command(self) -> str:
        return "qstat -a"


class Torque(PBS):
    title = TORQUE.title
    dialect = TORQUE
    default_options = {"extra_resources": ""}
    max_time_is_default = False  # Unless it was built with --enable-maxdefault, such a job has no limit at all.

    def status_commands(self, login: str, jobs: Sequence[JobRef]) -> list[str]:
        return [*super().status_commands(login, jobs), maui.starts_command(login)]

    def parse_status(self, replies: Sequence[Reply], jobs: Sequence[JobRef]) -> list[Record]:
        records = super().parse_status(replies, jobs)
        return maui.with_starts(records, replies[1]) if len(replies) > 1 else records


class OpenPBS(PBS):
    title = OPENPBS.title
    # It never releases a job that waits for one which is deleted before it has run. So the portal does the waiting.
    features = PBS.features - {Feature.AFTER, Feature.AFTER_ANY}
    default_options = {"extra_resources": "", "gpu_resource": OPENPBS.gpu_resource}

    def __init__(self, options: Mapping[str, str] | None = None) -> None:
        super().__init__(options)
        self.dialect = replace(OPENPBS, gpu_resource=self.options["gpu_resource"])
