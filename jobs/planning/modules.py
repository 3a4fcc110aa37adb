"""Warn of a `module load` that the cluster lacks, or that needs another one first."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import takewhile
from typing import NamedTuple

from clusters.info import software
from clusters.models import Registration
from clusters.problems import ClusterProblem
from clusters.schedulers.findings import Finding, warn

COMMAND = re.compile(
    r"(?:^|[;&|]|\b(?:then|do|else)|(?:\bif|[({])(?=\s*module))\s*(module|ml)\s((?:(?!\s\d>)[^;&|#<>])*)"
)
LOADS = {"load", "add"}
CHANGES = {"purge", "reset", "restore", "r", "swap", "sw", "switch", "try-load", "load-any", "unload", "rm", "del"}
OTHER_VERBS = {"av", "avail", "help", "is-loaded", "list", "save", "show", "spider", "unuse", "whatis", "="}
BRINGS_ITS_OWN = re.compile(r"\b(module|ml)\s+use\b|MODULEPATH")
# Another file may load anything, unless it only activates an environment or defines `module`.
RUNS_UNSEEN = re.compile(
    r"(?:^|[;&|]|\bthen|\bdo|\belse)\s*(?:source|\.|eval)\s(?![^;&|]*(?:conda|activate|/etc/profile|/init/))"
)
NAME = re.compile(r"\w[\w.+/-]*")
MAX_CHECKED = 50
MAX_VERSIONS = 3
MAX_WAYS = 3


class Command(NamedTuple):
    line: int | None  # None in the set-up, which has no place in the script.
    verb: str  # Empty for one whose effect cannot be told.
    words: tuple[str, ...] = ()


def check(script: str, registration: Registration, *, may_ask: bool) -> list[Finding]:
    commands = list(_commands(script))
    loads = [(each.line, each.words[0]) for each in commands if each.verb == "load"][:MAX_CHECKED]
    if not loads or BRINGS_ITS_OWN.search(f"{script} {registration.job_setup}"):
        return []
    known = software.known_modules(registration)
    if known is None and may_ask:
        with suppress(ClusterProblem):
            known = software.modules(registration)
    if not known:  # Compute nodes may have modules though the login node has none.
        return []
    missing = [(line, name, _nearest(name, known)) for line, name in loads if not _is_among(name, known)]
    findings = [
        warn("unknown_module_near" if near else "unknown_module", line, name=name, nearest=", ".join(near))
        for line, name, near in missing
    ]
    setup = [each._replace(line=None) for each in _commands(registration.job_setup)]
    with suppress(ClusterProblem):
        findings += _out_of_order([*setup, *commands][:MAX_CHECKED], known, registration, may_ask=may_ask)
    return findings


def _out_of_order(
    commands: Sequence[Command], known: Sequence[str], registration: Registration, *, may_ask: bool
) -> Iterator[Finding]:
    # Nothing is certain after a misspelt name, and one that is still being typed should cost no round trip.
    certain = list(takewhile(lambda each: each.verb and not _is_unknown(each, known), commands))
    steps = [software.Step((each.verb, *each.words), _versions(each, known)) for each in certain]
    if not any(step.versions for step in steps):
        return
    for place, ways in software.needed_first(registration, steps, may_ask=may_ask).items():
        # First the ways that go with the compiler that is there already.
        earlier = {word for each in certain[:place] for word in each.words}
        best, *others = sorted(ways, key=lambda way: -len(earlier.intersection(way.split())))[:MAX_WAYS]
        line, _verb, (name,) = certain[place]
        code = "module_needs_one_of" if others else "module_needs"
        yield warn(code, line, name=name, first=best, others="; ".join(others))


def _is_unknown(command: Command, known: Sequence[str]) -> bool:
    return bool(command.line) and command.verb == "load" and not _is_among(command.words[0], known)


def _versions(command: Command, known: Sequence[str]) -> tuple[str, ...]:
    if not command.line or command.verb != "load":
        return ()
    matching = [each for each in reversed(known) if _is_among(command.words[0], [each]) and NAME.fullmatch(each)]
    return tuple([each for each in matching if "/" in each] or matching)[:MAX_VERSIONS]


def _commands(script: str) -> Iterator[Command]:
    """Those that change what is loaded, with a load for each name."""
    for number, line in enumerate(script.split("\n"), 1):
        if line.lstrip().startswith("#"):
            continue
        if len(line) >= 1000 or RUNS_UNSEEN.search(line):
            yield Command(number, "")
        if len(line) < 1000 and ("module" in line or "ml " in line):
            for program, rest in COMMAND.findall(line):
                yield from _command(number, program, rest.replace('"', "").replace("'", "").split())


def _command(line: int, program: str, words: list[str]) -> Iterator[Command]:
    options = ("--force",) if "--force" in words else ()
    words = [word for word in words if not word.startswith("--" if program == "ml" else "-")]
    if not words or words[0] in OTHER_VERBS:
        return
    verb, *names = words if program == "module" or words[0] in LOADS | CHANGES else ["load", *words]
    if verb in CHANGES and all(map(NAME.fullmatch, names)):
        yield Command(line, verb, (*options, *names))
    elif verb in LOADS:
        yield from (Command(line, "load", (name,)) if NAME.fullmatch(name) else Command(line, "") for name in names)
    else:
        yield Command(line, "")


def _is_among(name: str, known: Sequence[str]) -> bool:
    """A name without its version, or with the start of it, stands for the default. Hidden ones are not listed."""
    name = re.sub(r"/(default|latest)?$", "", name)
    starts = (f"{name}/", f"{name}.") if "/" in name else (f"{name}/",)
    return "/." in name or any(each == name or each.startswith(starts) for each in known)


def _nearest(name: str, known: Sequence[str]) -> list[str]:
    """Other versions of it, or else of the names most like it."""
    stems = {each.partition("/")[0].lower() for each in known}
    close = get_close_matches(stem := name.partition("/")[0].lower(), stems, 3, 0.6)
    wanted = [stem] if stem in stems else close
    alike = {each.lower(): each for each in known if each.partition("/")[0].lower() in wanted}
    return [alike[each] for each in get_close_matches(name.lower(), alike, 3, 0)]
