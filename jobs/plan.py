"""From a script and a form to the request that will be submitted. Pure: no cluster is asked, and nothing is saved."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from clusters.models import Application, Queue, Registration
from clusters.models.queues import tightest
from clusters.schedulers.base import Scheduler
from clusters.schedulers.findings import Finding, Level, repair, warn
from clusters.schedulers.reading import Script, interpret, read_directives, read_script
from clusters.schedulers.request import Request
from clusters.schedulers.script import Option, Reading
from jobs import limits

SHAPE = frozenset({"nodes", "cpus", "cpus_per_task", "gpus"})


@dataclass(frozen=True)
class Plan:
    script: Script
    default_interpreter: str  # Empty if the script names its own.
    directives: Request  # What the script itself sets.
    request: Request
    overridden: frozenset[str]
    queue: Queue | None
    findings: Sequence[Finding]

    @property
    def ok(self) -> bool:
        return not any(finding.level is Level.REFUSE for finding in self.findings)


def make_plan(
    content: bytes, asked: Request, extra_directives: str, application: Application, registration: Registration | None
) -> Plan:
    """Form values win over the script's directives, and the site's defaults fill the rest."""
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
    request, overridden = _merge(asked, reading, application, queue)

    checks = [*queue_findings, *limits.check(request, application, queue, registration)]
    if not any(finding.level is Level.REFUSE for finding in (*checks, *reading_findings)):
        checks += scheduler.check(request, overridden, reading)
    if queue and not asked.queue and "," in (reading.request.queue or ""):
        checks.append(warn("first_queue_only", reading.lines.get("queue"), queue=queue.name))
    interpreter = (
        "" if script.shebang or reading.shell else "bash" if script.has_directives else application.default_interpreter
    )
    if interpreter and not any(finding.code in ("empty_script", "binary_script") for finding in script.findings):
        checks.append(repair("no_shebang", interpreter=interpreter))

    findings += [*script.findings, *reading_findings, *(_with_line(finding, asked, reading) for finding in checks)]
    placed = sorted((_placed(finding, script) for finding in findings), key=lambda finding: finding.line or 0)
    return Plan(script, interpreter, own.request, request, overridden, queue, placed)


def read_again(
    content: bytes, site: str, extra: str, default_interpreter: str, scheduler: Scheduler
) -> tuple[Reading, list[str]]:
    """A planned job's directives and interpreter, at the time of submitting it."""
    script = read_script(content, scheduler)
    extras = read_directives(extra, scheduler, script.line_count + 1)[0]
    reading = scheduler.interpret([*site_directives(site, scheduler), *script.options, *extras])
    if reading.shell and (scheduler.shell_outranks_shebang or not script.shebang):
        return reading, [reading.shell]
    return reading, [*script.shebang] or shlex.split(default_interpreter)


def site_directives(text: str, scheduler: Scheduler) -> list[Option]:
    return [replace(option, line=0) for option in read_directives(text, scheduler, 1)[0]]


def _merge(
    asked: Request, reading: Reading, application: Application, queue: Queue | None
) -> tuple[Request, frozenset[str]]:
    scripted = reading.request.given()
    values = scripted | asked.given()
    if queue and not (values.get("queue") or "").startswith(f"{queue.name}@"):
        values["queue"] = queue.name
    rules = (application, queue) if queue else (application,)

    if "cpus" not in asked.given() and "cpus_per_task" in asked.given():
        ranks = reading.request.ranks if "cpus" in scripted else values.get("nodes", 1)
        values["cpus"] = ranks * values["cpus_per_task"]
    elif (
        asked.cpus
        and asked.cpus % values.get("cpus_per_task", 1)
        and not asked.cpus_per_task
        and reading.request.ranks == 1
    ):
        values["cpus_per_task"] = asked.cpus  # The script is one process with several threads, and stays so.
    for resource in ("nodes", "gpus", "memory_mb"):
        if least := tightest(resource, *rules)[0]:
            values.setdefault(resource, least)
    if "nodes" not in values and tightest("nodes", *rules)[1] == 1:
        values["nodes"] = 1
    if "walltime_seconds" not in values and (walltime := _default_walltime(application, queue)):
        values["walltime_seconds"] = walltime
    implied = {"cpus": values.get("nodes", 1), "gpus": 0, "hold": False}  # What a scheduler assumes.
    values.setdefault("cpus", max(implied["cpus"], tightest("cpus", *rules)[0] or 1))
    values.setdefault("gpus", 0)

    assumed = {name: value for name, value in implied.items() if name not in asked.given() or name != "cpus"} | scripted
    overridden = {name for name, value in values.items() if value != assumed.get(name)}
    if overridden & SHAPE:
        overridden |= {"cpus", "gpus"} & scripted.keys()
    if "cpus_per_task" in overridden:
        overridden.add("cpus")
    if reading.memory_mb_per_cpu and "memory_mb" not in asked.given():
        values["memory_mb"] = int(reading.memory_mb_per_cpu * -(-values["cpus"] // values.get("nodes", 1)))
    elif reading.memory_mb_per_cpu:
        overridden.add("memory_mb")
    return Request(**values), frozenset(overridden)


def _default_walltime(application: Application, queue: Queue | None) -> int | None:
    least, most = tightest("walltime_seconds", application, *([queue] if queue else []))
    default = (queue.default_walltime_seconds if queue else None) or most or least
    return default and min(max(default, least or 0), most or default)


def _with_line(finding: Finding, asked: Request, reading: Reading) -> Finding:
    """A limit that the script's own value breaks is that line's fault."""
    is_scripts = finding.field and finding.line is None and finding.field not in asked.given()
    return replace(finding, line=reading.lines.get(finding.field or "")) if is_scripts else finding


def _placed(finding: Finding, script: Script) -> Finding:
    """The site's directives are read as line 0, and the form's as lines after the script's last."""
    if finding.line and finding.line > script.line_count:
        return replace(finding, line=None, field="extra_directives")
    return replace(finding, line=finding.line or None)
