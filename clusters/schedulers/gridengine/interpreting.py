"""Options into a request, as qsub adds them up."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from clusters.schedulers.findings import Finding, gettext_noop, refuse, repair, warn
from clusters.schedulers.gridengine import values
from clusters.schedulers.gridengine.options import (
    FOREIGN_RESOURCES,
    SHORTCUTS,
    SIZE_RESOURCES,
    TIME_RESOURCES,
    example,
)
from clusters.schedulers.gridengine.paths import PLACEHOLDER, expanded, output_file, parse_paths
from clusters.schedulers.gridengine.site import Site
from clusters.schedulers.request import MAX_TASKS, Request, TooManyTasks
from clusters.schedulers.script import Option, Reading
from common.amounts import MAX_NUMBER

MESSAGES = {
    "gridengine_uneven_tasks": gettext_noop(
        "Grid Engine takes only evenly spaced tasks, and %(value)s are not. "
        "Write %(spelling)s for all of that range, or remove -t and give the list in the form."
    ),
    "gridengine_size_in_bytes": gettext_noop("%(value)s has no unit, so it is read as bytes. Write %(spelling)s"),
    "gridengine_time_multiplier": gettext_noop(
        "The letter in %(value)s is a multiplier, which makes it %(seconds)s seconds. Write it like %(spelling)s"
    ),
}

MOMENT = r"(?:[0-9]{2}){0,2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])(?:[01][0-9]|2[0-3])[0-5][0-9](?:\.[0-9]{2})?"
PARSERS: dict[str, Callable[[str], Any]] = {
    "N": values.parse_name,
    "A": values.parse_account,
    "pe": values.parse_slots,
    "t": values.parse_tasks,
    "tc": lambda text: int(values.match("[0-9]{1,9}", text)[0]),
    "o": parse_paths,
    "e": parse_paths,
    "m": partial(values.match, "[beasn]+(?:,[beasn]+)*"),
    "w": partial(values.match, "[ewnvp]"),
    "p": values.parse_priority,
    "sync": lambda text: bool(re.fullmatch("[yrl]+", text)) or values.parse_yes(text),  # Altair's has r and l too.
    **dict.fromkeys(("ar", "js"), partial(values.match, "[0-9]{1,20}")),
    **dict.fromkeys(("a", "dl"), partial(values.match, MOMENT)),
    **dict.fromkeys(("b", "j", "now", "pty", "r", "R", "shell"), values.parse_yes),
}
ADDITIVE = ("q", "soft q", "masterq", "v", "ac", "dc", "sc", "M", "m", "hold_jid", "hold_jid_ad", "jsv")
BLOCKING = ("sync", "now")
UNUSABLE = ("verify", "help", "@")
PATHS = ("o", "e", "wd")
TEXTS = ("N", "A", "P", "q", "M", "v", *PATHS)


def interpret(options: Sequence[Option], site: Site) -> Reading:
    findings: list[Finding] = []
    live: dict[str, Option] = {}
    parsed: dict[str, Any] = {}
    for option in options:
        key = key_of(option)
        if key == "clear":
            live, parsed = {}, {}
        if doubt := _unknown_resource(option, site):
            findings.append(doubt)
        try:
            parsed[key] = _parse(option, site)
        except ValueError as error:
            findings.append(_bad_value(option, error, site))
            continue
        live.pop("wd" if key == "cwd" else key, None)
        if key == "t" and "," in (option.value or ""):  # qsub fails to merge some even lists, such as 1-6:2,7.
            option = replace(option, value=values.format_tasks(parsed[key]))
        live[key] = option
    for key, option in live.items():
        findings += _remarks(option, parsed[key])

    request = _request(live, parsed, site)
    directory = live["wd"].value if "wd" in live else None
    memory = parsed.get(f"l {site.memory_resource}", 0) / values.MEBIBYTE
    lines = {field: option.line for key, option in live.items() if (field := field_of(key, site))}
    return Reading(
        request=request,
        lines={field: lines[field] for field in request.given()},
        options=list(live.values()),
        findings=findings,
        memory_mb_per_cpu=memory if request.memory_mb and site.memory_per == "slot" else None,
        stdout=output_file(parsed.get("o"), "o", directory),
        stderr=output_file(parsed.get("e"), "e", directory),
        joins_output=parsed.get("j", False),
        directory=directory,
        start=expanded(directory) if directory else None,
        shell=parsed["S"].rpartition(":")[2] or None if "S" in parsed else None,
    )


def key_of(option: Option) -> str:
    """A later option replaces an earlier one with the same key."""
    if resource := _resource(option):
        return f"{option.name} {resource}"
    return f"{option.name} {option.value}" if option.name in ADDITIVE or is_unknown(option) else option.name


def is_unknown(option: Option) -> bool:
    return option.name.startswith("-")


def field_of(key: str, site: Site) -> str | None:
    """The field of a request that an option sets."""
    fields = {
        "N": "name",
        "l qname": "queue",
        "A": "account",
        "pe": "cpus",
        f"l {site.gpu_resource}": "gpus",
        f"l {site.memory_resource}": "memory_mb",
        "l h_rt": "walltime_seconds",
        "t": "array",
        "tc": "array",
        "h": "hold",
    }
    return "queue" if key.startswith("q ") else fields.get(key)


def _resource(option: Option) -> str:
    name = (option.value or "").partition("=")[0] if option.name in ("l", "soft l") else ""
    return SHORTCUTS.get(name, name)


def _parse(option: Option, site: Site) -> Any:
    text = option.value or ""
    if option.name not in ("l", "soft l"):
        return PARSERS.get(option.name, str)(text)
    amount = values.match(r"[A-Za-z_][\w.-]*(?:=(.+))?", text)[1] or "true"
    if _resource(option) == site.gpu_resource:
        return values.parse_count(amount)
    is_number = _resource(option) in (*TIME_RESOURCES, *SIZE_RESOURCES, site.memory_resource)
    return values.parse_number(amount) if is_number else amount


def _request(live: Mapping[str, Option], parsed: Mapping[str, Any], site: Site) -> Request:
    slots = parsed.get("pe", 1)
    gpus = parsed.get(f"l {site.gpu_resource}", 0) * (slots if site.gpus_per == "slot" else 1)
    memory = parsed.get(f"l {site.memory_resource}", 0) * (slots if site.memory_per == "slot" else 1)
    # In `all.q@node7` the queue is all.q. A pattern names no queue.
    queues = [parsed[key].partition("@")[0] for key in live if field_of(key, site) == "queue"]
    return Request(
        name=parsed.get("N"),
        queue=",".join(dict.fromkeys(name for name in queues if re.fullmatch(r"[^*?[|!]+", name))) or None,
        account=parsed.get("A"),
        cpus=parsed.get("pe"),
        gpus=values.whole(math.ceil(min(gpus, MAX_NUMBER))),
        memory_mb=values.whole(memory / values.MEBIBYTE),
        walltime_seconds=values.whole(parsed.get("l h_rt", 0) + 0.5),
        array=replace(parsed["t"], throttle=parsed.get("tc") or None) if "t" in parsed else None,
        hold="h" in parsed or None,
    )


def _unknown_resource(option: Option, site: Site) -> Finding | None:
    """Sites define resources of their own, so only qsub can tell one of those from the usual mistakes."""
    resource, amount = _resource(option), (option.value or "").partition("=")[2]
    if site.defines(resource):
        return None
    if resource in FOREIGN_RESOURCES:
        spelling = {
            "walltime_seconds": f"-l h_rt={_time_meant(amount)}",
            "memory_mb": f"-l {site.memory_resource or 'h_vmem'}={_size_meant(amount)}",
            "cpus": f"-pe {site.single_node_pe or 'smp'} 4",
        }[FOREIGN_RESOURCES[resource]]
    elif resource != (meant := resource.lower().replace("-", "_")) and meant in TIME_RESOURCES + SIZE_RESOURCES:
        spelling = f"-l {meant}={amount}"
    else:
        return None
    return warn(
        "left_to_scheduler_near", option.line, option=f"-l {resource}", scheduler="Grid Engine", spelling=spelling
    )


def _bad_value(option: Option, error: ValueError, site: Site) -> Finding:
    if isinstance(error, TooManyTasks):
        return refuse("too_many_tasks", option.line, limit=MAX_TASKS)
    if isinstance(error, values.UnevenTasks):
        return refuse("gridengine_uneven_tasks", option.line, value=option.value or "", spelling=f"-t {error}")
    name, value, resource = option.name.removeprefix("soft "), option.value or "", _resource(option)
    spelling = example(name)
    if name == "N":
        spelling = f"-N {values.job_name(value)}"
    elif name == "t" and (found := re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})(:[1-9][0-9]{0,8})?(?:%([0-9]+))?", value)):
        shift = 0 if int(found[1]) and int(found[2]) else 1
        spelling = f"-t {int(found[1]) + shift}-{int(found[2]) + shift}{found[3] or ''}"
        spelling += f" -tc {found[4]}" if found[4] else ""
    elif resource in TIME_RESOURCES:
        spelling = f"-l {resource}={_time_meant(value.partition('=')[2])}"
    elif resource and resource in (*SIZE_RESOURCES, site.memory_resource):
        spelling = f"-l {resource}={_size_meant(value.partition('=')[2])}"
    elif resource and resource == site.gpu_resource:
        spelling = f"-l {resource}=1"
    return refuse("bad_value", option.line, scheduler="Grid Engine", option=f"-{name}", value=value, spelling=spelling)


def _time_meant(text: str) -> str:
    if found := re.fullmatch(r"([0-9]{1,5}) ?([smhd])[a-z]*", text.lower()):
        return values.format_time(int(found[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[found[2]])
    if found := re.fullmatch(r"(?:([0-9]{1,3})[-:])??([0-9]{1,5}):([0-9]{1,2})(?::([0-9]{1,2}))?", text):
        days, hours, minutes, seconds = map(int, found.groups("0"))
        return values.format_time(days * 86400 + hours * 3600 + minutes * 60 + seconds)
    return "1:30:00"


def _size_meant(text: str) -> str:
    found = re.fullmatch(r"([1-9][0-9]{0,8}(?:\.[0-9]{1,9})?) ?([KMGT])I?B?", text.upper())
    return found[1] + found[2] if found else "2G"


def _remarks(option: Option, parsed: Any) -> Iterator[Finding]:
    name, value, resource = option.name, option.value or "", _resource(option)
    amount = value.partition("=")[2]
    if name in BLOCKING and parsed:
        yield repair("option_dropped", option.line, option=f"-{name} {value}")
    elif name in UNUSABLE or (name == "w" and value in ("v", "p")):
        yield refuse("option_unusable", option.line, option=f"-{name} {value}".strip())
    elif name == "m" and "," in value:  # Some versions take the commas.
        spelling = f"-m {value.replace(',', '')}"
        yield warn(
            "left_to_scheduler_near", option.line, option=f"-m {value}", scheduler="Grid Engine", spelling=spelling
        )
    elif name in TEXTS and re.search(r"\$[\w{(]", PLACEHOLDER.sub("", value) if name in PATHS else value):
        yield warn("variable_not_expanded", option.line, value=value)
    elif resource in TIME_RESOURCES and amount[-1:] in tuple("kKmMgGtT"):
        spelling = f"-l {resource}={_time_meant(amount)}"
        yield warn("gridengine_time_multiplier", option.line, value=value, seconds=f"{parsed:.0f}", spelling=spelling)
    elif resource in SIZE_RESOURCES and amount.isdecimal() and 0 < parsed < values.MEBIBYTE:
        spelling = f"-l {value}{'G' if parsed < 256 else 'M'}"
        yield warn("gridengine_size_in_bytes", option.line, value=value, spelling=spelling)
