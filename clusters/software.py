"""The modules and conda environments that a user has on a cluster."""

import re
from dataclasses import dataclass

from django.core.cache import cache

from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import command, quote

SECONDS_TO_LIST = 20
SECONDS_KEPT = 600
# Lmod hides from `avail` what needs a compiler loaded first.
LIST_MODULES = """
type module >/dev/null 2>&1 || exit
if [[ -n $LMOD_CMD ]]; then module -t spider; else module -t avail; fi 2>&1 | head -c 2000000
"""
MODULE = re.compile(r"^([\w.+@-][\w.+@/-]*?)/?(?:\([^)\n]*\))?(?: +<[^>\n]*>)?[ \t]*$", re.MULTILINE)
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


def conda_environments(registration: Registration) -> list[Environment]:
    with access.connect(registration) as connection:
        fields = connection.run(LIST_ENVIRONMENTS, timeout=SECONDS_TO_LIST).stdout.split(b"\0")
    return [
        Environment(RemotePath.from_bytes(folder), RemotePath.from_bytes(base) if base else None)
        for folder, base in zip(fields[::2], fields[1::2], strict=False)
    ]


def _key(registration: Registration) -> str:
    return f"modules.{registration.pk}.{registration.created_at.timestamp()}"
