"""OAR 2."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from clusters.schedulers.base import USUAL_FEATURES, Scheduler
from clusters.schedulers.findings import Finding
from clusters.schedulers.oar import (
    allocation,
    arrays,
    description,
    directives,
    interpreting,
    launch,
    overview,
    reasons,
    status,
    submit,
)
from clusters.schedulers.oar.site import DEFAULT_OPTIONS, Site
from clusters.schedulers.reports import Description
from clusters.schedulers.request import Array, Request
from clusters.schedulers.script import Option, Reading
from clusters.schedulers.status import JobRef, Overview
from clusters.schedulers.submission import JobSpec
from clusters.transport.shell import Reply, command


class OAR(Scheduler):
    title = "OAR"
    lists_all_queues = False
    features = USUAL_FEATURES
    prefix = "#OAR"
    messages = directives.MESSAGES | interpreting.MESSAGES | allocation.MESSAGES | arrays.MESSAGES | submit.MESSAGES
    default_options: ClassVar[Mapping[str, str]] = DEFAULT_OPTIONS
    descriptive_options = ("cores_in",)
    # A plain job is an array of one. This id, unlike OAR_JOB_ID, survives when OAR resubmits the job.
    querying_programs = ("oarstat(?! -V| answers)", "oarnodes")
    job_id_word = "$OAR_ARRAY_ID"
    task_number_word = "$portal_oar_task"
    cpus_word = '$(grep -cxF -- "$(head -n 1 "$OAR_NODE_FILE")" "$OAR_NODE_FILE")'  # The script's node comes first.
    cancels_a_failed_shell = True
    says_when_shell_is_killed = "[ERROR] Job was terminated."
    interactive_id = r"OAR_JOB_ID=([1-9][0-9]*)\s"

    @property
    def site(self) -> Site:
        return Site.from_options(self.options)

    scan = staticmethod(directives.scan)

    def interpret(self, options: Sequence[Option]) -> Reading:
        return interpreting.interpret(options, self.site)

    def check(self, request: Request, overridden: frozenset[str], reading: Reading) -> list[Finding]:
        return [
            *allocation.check(request, overridden, self.site),
            *arrays.check(request.array, self.site),
            *submit.check(request),
        ]

    def task_numbers(self, array: Array) -> Sequence[int]:
        return range(1, len(array.indices) + 1)

    wrapper_header = staticmethod(launch.wrapper_header)

    def submit_command(self, spec: JobSpec) -> str:
        return submit.submit_command(spec, self.site)

    def interactive_command(self, spec: JobSpec) -> str:
        return submit.interactive_command(spec, self.site)

    def node_command(self, job: JobRef, node: str, *, with_terminal: bool = False) -> str:
        return command("env", f"OAR_JOB_ID={job.job_id}", "oarsh", "-t" if with_terminal else "-T", node)

    parse_submit = staticmethod(submit.parse_submit)

    status_commands = staticmethod(status.status_commands)
    survey_command = staticmethod(status.survey_command)
    parse_survey = staticmethod(status.parse_survey)
    parse_status = staticmethod(status.parse_status)
    accounting_command = staticmethod(status.accounting_command)
    parse_accounting = staticmethod(status.parse_accounting)
    cancel_command = staticmethod(status.cancel_command)
    hold_command = staticmethod(status.hold_command)
    release_command = staticmethod(status.release_command)
    record_command = staticmethod(status.record_command)

    why_waiting = staticmethod(reasons.why_waiting)
    usage_command = staticmethod(status.usage_command)
    parse_usage = staticmethod(status.parse_usage)
    describe_commands = staticmethod(description.describe_commands)

    def parse_descriptions(self, replies: Sequence[Reply]) -> list[Description]:
        return description.parse_descriptions(replies, self.site)

    version_command = staticmethod(overview.version_command)
    parse_version = staticmethod(overview.parse_version)
    supports = staticmethod(overview.supports)
    overview_commands = staticmethod(overview.overview_commands)
    whole_queue_command = staticmethod(overview.whole_queue_command)

    def parse_overview(self, replies: Sequence[Reply]) -> Overview:
        return overview.parse_overview(replies, self.site)
