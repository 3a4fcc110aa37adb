"""Users' values as shell variables, which is how they reach a script as data."""

import re
from collections.abc import Mapping

from clusters.transport.shell import quote

RESERVED = re.compile(
    # What bash keeps read-only, rewrites or obeys.
    "_|BASH.*|COMP_.*|CDPATH|DIRSTACK|ENV|EPOCH(REALTIME|SECONDS)|E?UID|EXECIGNORE|FUNCNAME|FUNCNEST|GLOBIGNORE|GROUPS"
    "|HISTCMD|HOSTNAME|IFS|LINENO|OLDPWD|OPTARG|OPTIND|PIPESTATUS|POSIXLY_CORRECT|PPID|PS[0-4]|PWD|S?RANDOM|SECONDS"
    "|SHELL|SHELLOPTS|SHLVL|TMOUT"
    # What programs, modules and the wrapper rely on.
    "|HOME|LANG|LC_.*|LD_.*|LOGNAME|PATH|TMPDIR|USER|LMOD_.*|LOADEDMODULES|MODULEPATH|MODULESHOME|PORTAL_.*|portal_.*"
    # What the schedulers set.
    "|SLURM_.*|PBS_.*|SGE_.*|OAR_.*|JOB_ID|NHOSTS|NSLOTS|PE_HOSTFILE"
)


def exports(values: Mapping[str, str]) -> list[str]:
    """Each on one line, whatever its value holds."""
    return [f"export {name}={quote(value)}" for name, value in values.items()]


def with_values(template: str, values: Mapping[str, str]) -> str:
    """They go below the comments at the top, so that directives stay above the first command."""
    lines = template.splitlines()
    top = next((n for n, line in enumerate(lines) if line.strip() and not line.lstrip().startswith("#")), len(lines))
    while top and not re.match(r"#(!|\$|[A-Z]{3,}\s)", lines[top - 1]):
        top -= 1
    shebang = [] if template.startswith("#!") else ["#!/bin/bash"]
    return "\n".join([*shebang, *lines[:top], *exports(values), *lines[top:], ""])
