"""From a script and a form to the request that will be submitted. Pure: no cluster is asked, and nothing is saved."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from clusters.models import LIMITED, Application, Limits, Queue, Registration
from clusters.models.queues import tightest
from clusters.schedulers.base import Scheduler
from clusters.schedulers.findings import Finding, Level, refuse, repair
from clusters.schedulers.reading import Script, read_directives, read_script
from clusters.schedulers.request import Request
from clusters.schedulers.script import Reading
from clusters.schedulers.status import Overview
from clusters.schedulers.submission import JobSpec
from clusters.transport.paths import RemotePath
from jobs.models import Job
from jobs.planning import interpreters
from jobs.planning.placing import Placer, site_directives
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
    placer: Placer
    needs_routing: bool
    field_values: Mapping[str, str] = field(default_factory=dict)
    sweep: Sweep | None = None

    def spec(self, directory: RemotePath, token: str) -> JobSpec:
        """For a first attempt that waits for no other job."""
        most = _most(self.placer.application, self.queue)
        return JobSpec(self.request, self.overridden, self.reading, directory, token, 1, most=most)

    @property
    def ok(self) -> bool:
        return not any(finding.level is Level.REFUSE for finding in self.findings)


def make_plan(
    content: bytes,
    asked: Request,
    extra_directives: str,
    application: Application,
    registration: Registration | None,
    overview: Overview,
    script_name: str = "",
) -> Plan:
    scheduler = application.cluster.adapter
    script = read_script(content, scheduler)
    extras, findings = read_directives(extra_directives, scheduler, script.line_count + 1)
    own = scheduler.interpret(script.options)
    with_extras = scheduler.interpret([*script.options, *extras]) if extras else own

    placer = Placer(asked, [*script.options, *extras], script.launchers, application, registration, overview)
    place = placer.place(asked.queue or with_extras.request.queue or "")
    reading, checks = place.reading, [*place.of_request]
    if not any(finding.level is Level.REFUSE for finding in (*checks, *place.of_directives)):
        checks += scheduler.check(place.request, place.overridden, reading)
    checks += scheduler.check_for(overview, reading)
    checks += _open_ended(asked, reading, _most(application, place.queue))
    interpreter = ""
    is_text = not any(finding.code in ("empty_script", "binary_script") for finding in script.findings)
    if is_text and not (script.shebang or reading.shell):
        interpreter = interpreters.for_script(script_name, script, application.default_interpreter)
        checks.append(
            repair("no_shebang", interpreter=interpreter) if interpreter else refuse("no_interpreter", name=script_name)
        )

    findings += [*script.findings, *place.of_directives, *(_with_line(finding, asked, reading) for finding in checks)]
    placed = sorted((_placed(finding, script) for finding in findings), key=lambda finding: finding.line or 0)
    return Plan(
        script,
        interpreter,
        own.request,
        place.request,
        place.overridden,
        place.queue,
        placed,
        reading,
        _interpreter(script, reading, interpreter, scheduler),
        placer,
        place.needs_routing,
    )


def plan_again(job: Job) -> tuple[JobSpec, list[str], Script]:
    """For a planned job's next attempt, with its interpreter and its script."""
    scheduler = job.adapter
    script = read_script(bytes(job.script.content), scheduler)
    site = site_directives(job.queue_snapshot["extra_directives"], scheduler)
    extras = read_directives(job.extra_directives, scheduler, script.line_count + 1)[0]
    reading = scheduler.interpret([*site, *script.options, *extras])
    request, overridden = Request.from_json(job.request), frozenset(job.overridden)
    spec = JobSpec(request, overridden, reading, job.directory or RemotePath(), job.token, job.attempt_number + 1)
    spec = replace(spec, most=_most(job.application, Queue(**job.queue_snapshot)))
    return spec, _interpreter(script, reading, job.script.default_interpreter, scheduler), script


def _most(*rules: Limits | None) -> dict[str, int]:
    given = [each for each in rules if each]
    return {name: most for name in LIMITED if (most := tightest(name, *given)[1]) is not None}


def _open_ended(asked: Request, reading: Reading, most: Mapping[str, int]) -> Iterator[Finding]:
    """A script that asks for all there is. For time and memory, the merge has put the limit in its place."""
    for resource in sorted(reading.unbounded & most.keys() - asked.given().keys() - {"walltime_seconds", "memory_mb"}):
        if reading.at_most.get(resource, most[resource] + 1) > most[resource]:
            yield refuse("open_ended", reading.lines.get(resource) or reading.lines.get("nodes"))


def _interpreter(script: Script, reading: Reading, default: str, scheduler: Scheduler) -> list[str]:
    if reading.shell and (scheduler.shell_outranks_shebang or not script.shebang):
        return [reading.shell]
    return [*script.shebang] or shlex.split(default)


def _with_line(finding: Finding, asked: Request, reading: Reading) -> Finding:
    """A limit that the script's own value breaks is that line's fault."""
    is_scripts = finding.field and finding.line is None and finding.field not in asked.given()
    return replace(finding, line=reading.lines.get(finding.field or "")) if is_scripts else finding


def _placed(finding: Finding, script: Script) -> Finding:
    """The site's directives are read as line 0, and the form's as lines after the script's last."""
    if finding.line and finding.line > script.line_count:
        return replace(finding, line=None, field="extra_directives")
    return replace(finding, line=finding.line or None)
