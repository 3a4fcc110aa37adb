"""Warn of a `module load` that the cluster lacks."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice

from clusters import software
from clusters.models import Registration
from clusters.problems import ClusterProblem
from clusters.schedulers.findings import Finding, warn

LOAD = re.compile(
    r"(?:^|[;&|]|\bthen|\bdo)\s*(?:module\s+(?:-\S+\s+)*(?:load|add)|ml(?:\s+(?:load|add))?)\s([^;&|#<>]*)"
)
OTHER_VERBS = {"av", "avail", "list", "purge", "reset", "restore", "rm", "save", "show", "spider", "swap", "unload"}
BRINGS_ITS_OWN = re.compile(r"\b(module|ml)\s+use\b|MODULEPATH")
NAME = re.compile(r"\w[\w.+/-]*")
MAX_CHECKED = 50


def check(script: str, registration: Registration, *, may_ask: bool) -> list[Finding]:
    loads = list(islice(_loads(script), MAX_CHECKED))
    if not loads or BRINGS_ITS_OWN.search(f"{script} {registration.job_setup}"):
        return []
    known = software.known_modules(registration)
    if known is None and may_ask:
        with suppress(ClusterProblem):
            known = software.modules(registration)
    if not known:  # Compute nodes may have modules though the login node has none.
        return []
    missing = [(line, name, _nearest(name, known)) for line, name in loads if not _is_among(name, known)]
    return [
        warn("unknown_module_near" if near else "unknown_module", line, name=name, nearest=", ".join(near))
        for line, name, near in missing
    ]


def _loads(script: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(script.split("\n"), 1):
        if len(line) < 1000 and ("module" in line or "ml " in line) and not line.lstrip().startswith("#"):
            for words in (found.replace('"', "").replace("'", "").split() for found in LOAD.findall(line)):
                if words and words[0] not in OTHER_VERBS | {"="}:
                    yield from ((number, word) for word in words if NAME.fullmatch(word))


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
