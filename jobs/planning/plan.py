"""From a script and a form to the request that will be submitted. Pure: no cluster is asked, and nothing is saved."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from clusters.models import Application, Limits, Queue, Registration
from clusters.models.queues import tightest
from clusters.schedulers.base import Scheduler
from clusters.schedulers.findings import Finding, Level, repair, warn
from clusters.schedulers.reading import Script, interpret, read_directives, read_script
from clusters.schedulers.request import Request
from clusters.schedulers.script import Option, Reading
from clusters.schedulers.submission import JobSpec
from clusters.transport.paths import RemotePath
from jobs.models import Job
from jobs.planning import limits
from jobs.planning.merging import merge
from jobs.sweeps.sweep import Sweep


@dataclass(frozen=True)
class Plan:
    script: Script
    default_interpreter: str  # Empty if the script names its own.
    directives: Request  # What the script itself sets.
    request: Request
    overridden: frozenset[str]
    queue: Queue | None
    findings: Sequence[Finding]
    reading: Reading
    interpreter: Sequence[str]
    field_values: Mapping[str, str] = field(default_factory=dict)
    sweep: Sweep | None = None

    def spec(self, directory: RemotePath, token: str) -> JobSpec:
        """For a first attempt that waits for no other job."""
        return JobSpec(self.request, self.overridden, self.reading, directory, token, 1)

    @property
    def ok(self) -> bool:
        return not any(finding.level is Level.REFUSE for finding in self.findings)


def make_plan(
    content: bytes, asked: Request, extra_directives: str, application: Application, registration: Registration | None
) -> Plan:
    scheduler = application.cluster.adapter
    script = read_script(content, scheduler)
    extras, findings = read_directives(extra_directives, scheduler, script.line_count + 1)
    own = scheduler.interpret(script.options)
    with_extras = scheduler.interpret([*script.options, *extras]) if extras else own

    groups = registration.groups if registration else None
    wanted_queue = asked.queue or re.split("[,@]", with_extras.request.queue or "")[0]
    queue, queue_findings = limits.choose_queue(application, wanted_queue, groups)
    site_options = site_directives(queue.extra_directives if queue else "", scheduler)
    reading, reading_findings = interpret([*site_options, *script.options, *extras], scheduler)
    request, overridden = merge(asked, reading, application, queue)

    checks = [*queue_findings, *limits.check(request, application, queue, registration)]
    if not any(finding.level is Level.REFUSE for finding in (*checks, *reading_findings)):
        checks += scheduler.check(request, overridden, reading)
    checks += _remarks(asked, request, reading, [application, *filter(None, [queue])])
    interpreter = (
        "" if script.shebang or reading.shell else "bash" if script.has_directives else application.default_interpreter
    )
    if interpreter and not any(finding.code in ("empty_script", "binary_script") for finding in script.findings):
        checks.append(repair("no_shebang", interpreter=interpreter))

    findings += [*script.findings, *reading_findings, *(_with_line(finding, asked, reading) for finding in checks)]
    placed = sorted((_placed(finding, script) for finding in findings), key=lambda finding: finding.line or 0)
    return Plan(
        script,
        interpreter,
        own.request,
        request,
        overridden,
        queue,
        placed,
        reading,
        _interpreter(script, reading, interpreter, scheduler),
    )


def plan_again(job: Job) -> tuple[JobSpec, list[str]]:
    """For a planned job's next attempt, and its interpreter."""
    scheduler = job.adapter
    script = read_script(bytes(job.script.content), scheduler)
    site = site_directives(job.queue_snapshot["extra_directives"], scheduler)
    extras = read_directives(job.extra_directives, scheduler, script.line_count + 1)[0]
    reading = scheduler.interpret([*site, *script.options, *extras])
    request, overridden = Request.from_json(job.request), frozenset(job.overridden)
    spec = JobSpec(request, overridden, reading, job.directory or RemotePath(), job.token, job.attempt_number + 1)
    return spec, _interpreter(script, reading, job.script.default_interpreter, scheduler)


def _interpreter(script: Script, reading: Reading, default: str, scheduler: Scheduler) -> list[str]:
    if reading.shell and (scheduler.shell_outranks_shebang or not script.shebang):
        return [reading.shell]
    return [*script.shebang] or shlex.split(default)


def site_directives(text: str, scheduler: Scheduler) -> list[Option]:
    return [replace(option, line=0) for option in read_directives(text, scheduler, 1)[0]]


def _remarks(asked: Request, request: Request, reading: Reading, rules: list[Limits]) -> Iterator[Finding]:
    """Where the job will not be quite what its script says."""
    scripted = reading.request
    if not asked.queue and "," in (scripted.queue or ""):
        yield warn("first_queue_only", reading.lines.get("queue"), queue=request.queue or "")
    if scripted.cpus_per_task and scripted.ranks == 1 < request.ranks and not asked.cpus_per_task:
        yield warn("more_processes", reading.lines.get("cpus"), ranks=request.ranks, cpus=request.cpus or 1)
    for resource in sorted(reading.unbounded - asked.given().keys() - {"walltime_seconds"}):
        if tightest(resource, *rules)[1] is not None:
            yield warn("unbounded")


def _with_line(finding: Finding, asked: Request, reading: Reading) -> Finding:
    """A limit that the script's own value breaks is that line's fault."""
    is_scripts = finding.field and finding.line is None and finding.field not in asked.given()
    return replace(finding, line=reading.lines.get(finding.field or "")) if is_scripts else finding


def _placed(finding: Finding, script: Script) -> Finding:
    """The site's directives are read as line 0, and the form's as lines after the script's last."""
    if finding.line and finding.line > script.line_count:
        return replace(finding, line=None, field="extra_directives")
    return replace(finding, line=finding.line or None)
