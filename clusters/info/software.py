"""The modules and conda environments that a user has on a cluster."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.core.cache import cache

from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import assignments, command, quote

SECONDS_TO_LIST = 20
SECONDS_KEPT = 600
# Lmod hides from `avail` what needs a compiler loaded first.
LIST_MODULES = """
type module >/dev/null 2>&1 || exit
if [[ -n $LMOD_CMD ]]; then module -t spider; else module -t avail; fi 2>&1 | head -c 2000000
"""
MODULE = re.compile(r"^([\w.+@-][\w.+@/-]*?)/?(?:\([^)\n]*\))?(?: +<[^>\n]*>)?[ \t]*$", re.MULTILINE)
# Tries `steps`, each the words of a `module` command, in a shell that is then thrown away. For a load that fails,
# prints its place, Lmod's complaint, and what Lmod knows of each of its `versions`.
TRY_STEPS = r"""
[[ -n $LMOD_CMD ]] && type module >/dev/null 2>&1 || exit 0
export LANG=en LMOD_OVERRIDE_LANG=en LMOD_TERM_WIDTH=500 LMOD_COLORIZE=no
set -f
deadline=$((SECONDS + seconds))
for place in "${!steps[@]}"; do
    ((SECONDS < deadline)) || break
    module ${steps[place]} >/dev/null 2>&1 && continue
    [[ -n ${versions[place]} ]] || continue
    printf '%s\0' "$place"
    (module ${steps[place]}) 2>&1 | head -c 10000
    for version in ${versions[place]}; do module spider "$version"; done 2>&1 | head -c 100000
    printf '\0'
done
"""
IS_OUT_OF_REACH = re.compile("cannot be loaded as requested|are unknown")
WAYS = re.compile(r"on any one of the lines below before .*\n\n((?: {6}\S.*\n)+)")
PREREQUISITES = re.compile(r"(without these|At least one of these) module.*loaded:\n +(.+)")
# Prints each environment with the conda that made it, if that is still there.
LIST_ENVIRONMENTS = r"""
shopt -s nullglob
{
    cat ~/.conda/environments.txt
    printf '%s\n' ~/{.conda,micromamba,.local/share/mamba}/envs/* ~/{mini,ana,mamba}{conda,forge}*{,/envs/*}
    [[ -z $CONDA_EXE ]] || printf '%s\n' "${CONDA_EXE%/*/*}" "${CONDA_EXE%/*/*}"/envs/*
} 2>/dev/null | sort -u | head -n 200 | while IFS= read -r folder; do
    [[ -d $folder/conda-meta ]] || continue
    maker=$(sed -n 's|^# cmd: \(/.*\)/bin/\(conda\|mamba\)[^/ ]* .*|\1|p' "$folder/conda-meta/history" | tail -n 1)
    for base in "$folder" "${folder%/envs/*}" "$maker" "${CONDA_EXE%/*/*}" ''; do
        [[ -f $base/etc/profile.d/conda.sh ]] && break
    done
    printf '%s\0' "$folder" "$base"
done
"""


@dataclass(frozen=True)
class Environment:
    path: RemotePath
    base: RemotePath | None

    @property
    def setup_lines(self) -> str:
        """`conda activate` alone fails in a job, whose shell has not run conda's hook."""
        if self.base is None:
            return f'export CONDA_PREFIX={quote(self.path)} PATH={quote(self.path / "bin")}:"$PATH"'
        return f"{command('source', self.base / 'etc/profile.d/conda.sh')} && {command('conda', 'activate', self.path)}"


@dataclass(frozen=True)
class Step:
    """A `module` command. A load to be explained has `versions`, the full names that it may stand for."""

    words: tuple[str, ...]
    versions: tuple[str, ...] = ()


def modules(registration: Registration) -> list[str]:
    """Empty if the login node has none. Raises ClusterProblem."""
    if (known := known_modules(registration)) is not None:
        return known
    with access.connect(registration) as connection:
        names = sorted(set(MODULE.findall(connection.run(LIST_MODULES, timeout=SECONDS_TO_LIST).text)), key=str.lower)
    cache.set(_key(registration), "\n".join(names), SECONDS_KEPT)
    return names


def known_modules(registration: Registration) -> list[str] | None:
    """Without asking the cluster."""
    text = cache.get(_key(registration))
    return None if text is None else text.split()


def search_modules(registration: Registration, text: str) -> list[str]:
    return [name for name in modules(registration) if text.strip().lower() in name.lower()]


def needed_first(registration: Registration, steps: Sequence[Step], *, may_ask: bool) -> dict[int, list[str]]:
    """By the place of each load that Lmod refuses for lack of others: the sets of them, of which any one would do.

    Lmod is the judge, since only it knows the defaults and what each module brings along. Raises ClusterProblem.
    """
    script = assignments(
        steps=[" ".join(step.words) for step in steps],
        versions=[" ".join(step.versions) for step in steps],
        seconds=SECONDS_TO_LIST // 2,
    )
    key = f"{_key(registration)}.{hashlib.sha256(script.encode()).hexdigest()}"
    needed: dict[int, list[str]] | None = cache.get(key)
    if needed is None and may_ask:
        with access.connect(registration) as connection:
            printed = connection.run(script + TRY_STEPS, timeout=SECONDS_TO_LIST).stdout
        fields = printed.decode(errors="replace").split("\0")
        failures = zip(fields[::2], fields[1::2], strict=False)
        needed = {int(place): ways for place, said in failures if place.isdecimal() and (ways := _ways(said))}
        cache.set(key, needed, SECONDS_KEPT)
    return needed or {}


def _ways(said: str) -> list[str]:
    if found := PREREQUISITES.search(said):
        names = found[2].replace(",", " ").split()
        return [" ".join(names)] if found[1] == "without these" else names
    blocks = WAYS.findall(said) if IS_OUT_OF_REACH.search(said) else []
    return list(dict.fromkeys(" ".join(line.split()) for block in blocks for line in block.splitlines()))


def conda_environments(registration: Registration) -> list[Environment]:
    with access.connect(registration) as connection:
        fields = connection.run(LIST_ENVIRONMENTS, timeout=SECONDS_TO_LIST).stdout.split(b"\0")
    return [
        Environment(RemotePath.from_bytes(folder), RemotePath.from_bytes(base) if base else None)
        for folder, base in zip(fields[::2], fields[1::2], strict=False)
    ]


def _key(registration: Registration) -> str:
    return f"modules.{registration.pk}.{registration.created_at.timestamp()}"
