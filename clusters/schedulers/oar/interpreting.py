"""Options into a request. OAR removes no quotes and knows no comments, which is behind most of the findings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from clusters.schedulers.findings import Fault, Finding, gettext_noop, refuse, warn
from clusters.schedulers.oar.directives import example, flag, unquoted
from clusters.schedulers.oar.resources import Resources, mistaken_names, respell
from clusters.schedulers.oar.site import Site
from clusters.schedulers.request import MAX_TASKS, Array, Request
from clusters.schedulers.script import Option, OutputPath, Reading, output_path
from common.amounts import MAX_NUMBER

MESSAGES = {
    "oar_rest_of_line": gettext_noop(
        "OAR takes the rest of the line as it stands, so the value is “%(value)s”. "
        "Write %(spelling)s and put anything else on a line of its own."
    ),
    "oar_alternatives": gettext_noop(
        "Each -l is a whole request, and OAR picks only one of them. To ask for it all, write one line: %(spelling)s"
    ),
    "oar_resources_replaced": gettext_noop("This -l replaces the resources asked for earlier, %(value)s."),
    "oar_comma_adds": gettext_noop(
        "A comma asks for one set of resources and then another. For one inside the other, write %(spelling)s"
    ),
    "oar_no_days": gettext_noop("OAR's wall time has no days, so %(value)s is read as %(read_as)s."),
    "oar_parameter_file": gettext_noop(
        "The portal has to know the number of tasks beforehand. Write --array with the file's number of lines, "
        "and start the script with %(spelling)s"
    ),
}

FILE_NAME = r"[A-Za-z0-9_./%\\ -]+"
ACCEPTED = {
    "queue": r"[\w.-]+",
    "type": r"\w[^\s#]*",
    "stdout": FILE_NAME,
    "stderr": FILE_NAME,
    "notify": r"(\[[^]]+\]\s*)?(mail\s*:.+|exec\s*:[A-Za-z0-9_./ -]+)",
    "array": r"0*[1-9][0-9]*",
}
TEXTS = ("name", "project", "directory", "stdout", "stderr", "notify")
REPEATABLE = ("type", "anterior", "property")
AFTER_VALUE = re.compile(r"\s(?:#|--?[A-Za-z])")
PLACEHOLDERS = {"%jobid%": "$OAR_JOB_ID", "%jobname%": "$OAR_JOB_NAME"}
SOURCES = {"name": "name", "queue": "queue", "account": "project", "array": "array", "hold": "hold"}


def interpret(options: Sequence[Option], site: Site) -> Reading:
    """In the reading's options, each `resource` is an alternative, and every `property` has to hold."""
    findings: list[Finding] = []
    last: dict[str, Option] = {}
    repeated: list[Option] = []
    choices: list[tuple[Resources, int]] = []
    for option in options:
        try:
            if option.name in ("resource", "alternative"):
                choices = _with_resources(choices, option, site, findings)
            elif option.name in REPEATABLE:
                repeated.append(_checked(option, findings))
            else:
                last[option.name] = _checked(option, findings)
        except Fault as fault:
            findings.append(fault.finding)
    findings += _halves_of_one_request(choices)

    values = {name: option.value for name, option in last.items()}
    first, first_line = choices[0] if choices else (Resources(), 0)
    every = [choice for choice, _ in choices] or [first]
    request = Request(
        name=values.get("name"),
        queue=values.get("queue"),
        account=values.get("project"),
        # OAR may pick any of the alternatives, so the largest counts.
        nodes=min(max(choice.total(site.node_names) for choice in every), MAX_NUMBER) or None,
        cpus=min(max(choice.total(site.core_names) for choice in every), MAX_NUMBER) or None,
        gpus=max(choice.total(site.gpu_names) for choice in every) or None,
        walltime_seconds=first.walltime_seconds and max(choice.walltime_seconds or 0 for choice in every),
        array=Array(tuple(range(1, int(count) + 1))) if (count := values.get("array")) else None,
        hold="hold" in last or None,
    )
    return Reading(
        request=request,
        lines={field: last[SOURCES[field]].line if field in SOURCES else first_line for field in request.given()},
        options=[*last.values(), *repeated, *(Option("resource", str(choice), line) for choice, line in choices)],
        findings=findings,
        unbounded=frozenset(
            field for choice, _ in choices for group in choice.groups for field in group.unbounded(site)
        ),
        at_most=_at_most(every, site),
        stdout=_output_path(values.get("stdout")),
        stderr=_output_path(values.get("stderr")),
        directory=values.get("directory"),
    )


def _at_most(choices: Sequence[Resources], site: Site) -> dict[str, int]:
    cores = [[group.most_cores(site) for group in choice.groups] for choice in choices]
    return {} if any(None in each for each in cores) else {"cpus": max(sum(filter(None, each)) for each in cores)}


def _checked(option: Option, findings: list[Finding]) -> Option:
    name, value, line = option.name, option.value or "", option.line
    if name == "property":
        return _property(option)
    if name == "array-param-file":
        spelling = f'set -- $(sed -n "${{OAR_ARRAY_INDEX}}p" {_meant(value)})'
        raise Fault(refuse("oar_parameter_file", line, spelling=spelling))
    if name == "type" and value.partition("=")[0] == "noop":  # Reserves, and runs nothing.
        raise Fault(refuse("option_unusable", line, option=f"-t {value}"))
    if name in ACCEPTED and not re.fullmatch(ACCEPTED[name], value):
        spelling = f"{flag(name)} {_meant(value)}" if re.fullmatch(ACCEPTED[name], _meant(value)) else example(name)
        raise Fault(_bad_value(option, flag(name), spelling))
    if name == "array" and int(value) > MAX_TASKS:
        raise Fault(refuse("too_many_tasks", line, limit=MAX_TASKS))
    if name in TEXTS and _meant(value) != value:
        findings.append(warn("oar_rest_of_line", line, value=value, spelling=f"{flag(name)} {_meant(value)}"))
    elif name in TEXTS and re.search(r"\$[\w{(]|^~", value):
        findings.append(warn("variable_not_expanded", line, value=value))
    return option


def _meant(value: str) -> str:
    """The value less what a command line would have taken away."""
    return unquoted(AFTER_VALUE.split(value)[0].lstrip("=").strip())


def _property(option: Option) -> Option:
    """Quotes round the whole condition are how every manual writes it, so they go, although `oarsub -S` keeps them."""
    condition = unquoted(option.value or "")
    bare = re.sub(r"""'[^']*'|"[^"]*\"""", "''", condition)
    if re.search("['\"]", bare.replace("''", "")):
        raise Fault(refuse("unmatched_quote", option.line))
    depths = [0, *accumulate({"(": 1, ")": -1}.get(character, 0) for character in bare)]
    is_balanced = min(depths) == depths[-1] == 0
    if not bare.strip() or not is_balanced or not bare.isascii() or re.search(r"^=|[#;]|--|\s-[A-Za-z]\s", bare):
        meant = _meant(option.value or "")
        is_better = is_balanced and meant.isascii() and meant not in ("", condition)
        raise Fault(_bad_value(option, "-p", f"-p {meant}" if is_better else example("property")))
    return replace(option, value=condition)


def _with_resources(
    choices: list[tuple[Resources, int]], option: Option, site: Site, findings: list[Finding]
) -> list[tuple[Resources, int]]:
    new = _resources(option, site, findings)
    if option.name == "alternative" or not choices:
        return [*choices, (new, option.line)]
    # The form's -l over the script's, or the script's over the site's. As an alternative, OAR could just ignore it.
    if not new.groups:
        return [(replace(old, walltime_seconds=new.walltime_seconds), line) for old, line in choices]
    old = choices[0][0]
    if old.groups:
        findings.append(warn("oar_resources_replaced", option.line, value=str(Resources(old.groups))))
    return [(Resources(new.groups, new.walltime_seconds or old.walltime_seconds), option.line)]


def _resources(option: Option, site: Site, findings: list[Finding]) -> Resources:
    value = option.value or ""
    resources = _accepted(value)
    if resources is None:
        meant = _meant(value)
        raise Fault(_bad_value(option, "-l", f"-l {meant if _accepted(meant) else respell(meant, site)}"))
    if doubtful := sorted(resources.names & mistaken_names(site).keys()):  # A site may have such a property.
        written, spelling = f"-l {doubtful[0]}", f"-l {respell(value, site)}"
        findings.append(warn("left_to_scheduler_near", option.line, option=written, scheduler="OAR", spelling=spelling))
    if found := re.search(r"walltime\s*=\s*([0-9]*(?::[0-9]*){2})(?::[0-9]*)+$", value):
        findings.append(warn("oar_no_days", option.line, value=found[0], read_as=found[1]))
    if len(resources.groups) > 1 and "+" not in value and "{" not in value:
        findings.append(warn("oar_comma_adds", option.line, spelling="-l " + str(resources).replace("+", "")))
    return resources


def _accepted(value: str) -> Resources | None:
    try:
        resources = Resources.parse(value)
    except ValueError:
        return None
    return resources if value and "walltime" not in resources.names else None


def _halves_of_one_request(choices: list[tuple[Resources, int]]) -> Iterator[Finding]:
    """Real alternatives each say the same kinds of thing; lines carried over from PBS each say something else."""
    every = [choice for choice, _ in choices]
    for choice, line in choices[1:]:
        if not choice.names & every[0].names or bool(choice.walltime_seconds) != bool(every[0].walltime_seconds):
            levels = dict(level for each in every for group in each.groups for level in group.levels)
            walltime = next((each.walltime_seconds for each in every if each.walltime_seconds), None)
            path = "/".join(f"{name}={count}" for name, count in levels.items())
            spelling = ",".join(filter(None, (path, str(Resources((), walltime)))))
            yield warn("oar_alternatives", line, spelling=f"-l {spelling}")
            return


def _bad_value(option: Option, written: str, spelling: str) -> Finding:
    return refuse(
        "bad_value", option.line, scheduler="OAR", option=written, value=option.value or "", spelling=spelling
    )


def _output_path(pattern: str | None) -> OutputPath | None:
    return output_path(pattern, PLACEHOLDERS) if pattern else None
