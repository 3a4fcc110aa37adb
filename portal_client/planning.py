"""Check a submission, and choose its application where the user has not."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from portal_client import display
from portal_client.api import Api, Json
from portal_client.errors import OPTIONS, Failure

INTERPRETERS = {".py": "python", ".r": "Rscript", ".jl": "julia", ".pl": "perl", ".m": "matlab|octave"}
SHELL = r"sh\b"
LEVELS = {"repair": "repaired", "warn": "warning", "refuse": "refused"}
NOUNS = {"nodes": "node", "cpus": "CPU", "gpus": "GPU"}

Form = list[tuple[str, Any]]


@dataclass(frozen=True)
class Plan:
    application: Json
    choices: Form  # What the client has chosen for the user.
    check: Json


def candidates(site: Json, name: str | None) -> list[Json]:
    """The application that is named, or all that take a script."""
    if not name:
        return [each for each in site["applications"] if not (each["script_template"] or each.get("web"))]
    if named := [each for each in site["applications"] if each["name"] == name]:
        if named[0].get("web"):
            raise Failure(f"That is a web application. Start it with: hpcportal launch {name}")
        return named
    raise Failure(f"Choose with --application among: {', '.join(each['name'] for each in site['applications'])}.")


def check(api: Api, form: Form) -> Json:
    return dict(api.persist(lambda: api.call("POST", "jobs/check/", fields=form)))


def choose(api: Api, site: Json, applications: Sequence[Json], form: Form, script_name: str) -> Plan:
    """One that takes the job, leaves GPUs to jobs that use them, and is for its language. Else the site's first."""
    if not applications:
        raise Failure("No application of this cluster takes a script. Choose one with --application.")
    language = INTERPRETERS.get(PurePath(script_name).suffix.lower(), SHELL)
    for_gpus = {queue["name"] for queue in site["queues"] if queue["max_gpus"] or queue["min_gpus"]}

    def rank(plan: Plan) -> tuple[int, ...]:
        findings, request = plan.check["findings"], plan.check["request"]
        needs_default = any(finding["code"] == "no_shebang" for finding in findings)
        is_foreign = needs_default and not re.search(language, plan.application["default_interpreter"] or "bash")
        refusals = sum(finding["level"] == "refuse" for finding in findings)
        gpus = request.get("gpus", 0)
        is_beside_gpus = (bool(plan.application["max_gpus"]) + (request.get("queue") in for_gpus)) * (not gpus)
        return refusals, gpus, is_beside_gpus, is_foreign, request.get("cpus", 1)

    form = [(name, value) for name, value in form if name != "application"]
    return min((_plan(api, application, form, for_gpus) for application in applications), key=rank)


def _plan(api: Api, application: Json, form: Form, for_gpus: set[str]) -> Plan:
    """In the default queue, or if the job names none and does not fit there, in the first that it fits."""
    choices: Form = [("application", application["name"])]
    result = check(api, form + choices)
    names_a_queue = {"queue", "extra_directives"} & dict(form).keys() or "queue" in result["directives"]
    fitting = [queue["name"] for queue in result["queues"] if not queue["misfit"]]
    if not result["ok"] and not names_a_queue and fitting and result["request"].get("queue") not in fitting:
        choices.append(("queue", min(fitting, key=lambda name: name in for_gpus and not result["request"].get("gpus"))))
        result = check(api, form + choices)
    return Plan(application, choices, result)


def print_findings(findings: Sequence[Json], script_name: str, prefix: str = "") -> None:
    for finding in findings:
        place = f"{script_name}:{finding['line']}: " if finding["line"] else ""
        display.say(f"{prefix}{place}{LEVELS.get(finding['level'], finding['level'])}: {finding['message']}")


def as_options(request: Json) -> str:
    words = [f"{OPTIONS[name]} {request[name]}" for name in ("queue", *NOUNS, "cpus_per_task") if request.get(name)]
    if memory := request.get("memory_mb"):
        words.append(f"--memory {memory}M" if memory % 1024 else f"--memory {memory // 1024}G")
    if walltime := request.get("walltime_seconds"):
        words.append(f"--time {display.duration(walltime)}")
    return " ".join(words)


def summary(application: str, request: Json) -> str:
    parts = [f"application {application}", f"queue {request.get('queue')}"]
    parts += [display.counted(request[name], noun) for name, noun in NOUNS.items() if request.get(name)]
    if memory := request.get("memory_mb"):
        parts.append(f"{display.size(memory * 2**20)} a node")
    if walltime := request.get("walltime_seconds"):
        parts.append(f"up to {display.duration(walltime)}")
    if indices := request.get("array_indices"):
        parts.append(display.counted(len(indices), "task"))
    return ", ".join(parts)
