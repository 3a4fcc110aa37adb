"""Grid Engine and its descendants."""

from collections.abc import Mapping, Sequence

from clusters.schedulers.base import USUAL_FEATURES, Scheduler
from clusters.schedulers.findings import Finding
from clusters.schedulers.gridengine import (
    accounting,
    description,
    directives,
    environment,
    interpreting,
    overview,
    reasons,
    shape,
    status,
    submit,
    usage,
)
from clusters.schedulers.gridengine.site import DEFAULT_OPTIONS, Site
from clusters.schedulers.reports import Description, Usage
from clusters.schedulers.request import Request
from clusters.schedulers.script import Option, Reading
from clusters.schedulers.status import Overview
from clusters.schedulers.submission import JobSpec
from clusters.transport.shell import Reply


class GridEngine(Scheduler):
    title = "Grid Engine"
    shell_outranks_shebang = True
    accounting_lag_seconds = 20
    features = USUAL_FEATURES
    prefix = "#$"
    messages = directives.MESSAGES | interpreting.MESSAGES | shape.MESSAGES
    default_options = DEFAULT_OPTIONS
    descriptive_options = ("max_time_is_default",)
    querying_programs = ("qstat", "qacct", "qconf", "qhost", "qsub")
    job_id_word = "$JOB_ID"
    task_number_word = f"${environment.TASK_NUMBER}"
    cpus_word = environment.SLOTS_HERE
    interactive_id = r"Your job ([0-9]+) \("
    reserved_exit_codes = (99, 100)  # 99 runs the job again, and 100 parks it in Eqw.

    def __init__(self, options: Mapping[str, str] | None = None) -> None:
        super().__init__(options)
        self.site = Site(**{name: str(self.options[name]) for name in DEFAULT_OPTIONS})
        self.max_time_is_default = self.site.max_time_is_default.lower() not in ("no", "false")

    scan = staticmethod(directives.scan)

    def interpret(self, options: Sequence[Option]) -> Reading:
        return interpreting.interpret(options, self.site)

    def check(self, request: Request, overridden: frozenset[str], reading: Reading) -> list[Finding]:
        return list(shape.check(request, overridden, reading, self.site))

    def submit_command(self, spec: JobSpec) -> str:
        return submit.submit_command(spec, self.site)

    def trial_command(self, spec: JobSpec) -> str:
        return submit.trial_command(spec, self.site)

    def interactive_command(self, spec: JobSpec) -> str:
        return submit.interactive_command(spec, self.site)

    task_numbers = staticmethod(environment.task_numbers)
    wrapper_header = staticmethod(environment.wrapper_header)
    parse_submit = staticmethod(submit.parse_submit)
    parse_trial = staticmethod(submit.parse_trial)

    status_commands = staticmethod(status.status_commands)
    survey_command = staticmethod(status.survey_command)
    parse_survey = staticmethod(status.parse_survey)
    parse_status = staticmethod(status.parse_status)
    accounting_command = staticmethod(accounting.accounting_command)
    parse_accounting = staticmethod(accounting.parse_accounting)
    cancel_command = staticmethod(status.cancel_command)
    hold_command = staticmethod(status.hold_command)
    release_command = staticmethod(status.release_command)
    record_command = staticmethod(status.record_command)

    was_killed = staticmethod(accounting.was_killed)
    why_waiting = staticmethod(reasons.why_waiting)
    usage_command = staticmethod(usage.usage_command)
    describe_commands = staticmethod(description.describe_commands)

    def parse_usage(self, reply: Reply) -> dict[tuple[str, int | None], Usage]:
        return usage.parse_usage(reply, self.site)

    def parse_descriptions(self, replies: Sequence[Reply]) -> list[Description]:
        return description.parse_descriptions(replies, self.site)

    version_command = staticmethod(overview.version_command)
    parse_version = staticmethod(overview.parse_version)
    overview_commands = staticmethod(overview.overview_commands)
    whole_queue_command = staticmethod(overview.whole_queue_command)

    def parse_overview(self, replies: Sequence[Reply]) -> Overview:
        return overview.parse_overview(replies, self.site)
