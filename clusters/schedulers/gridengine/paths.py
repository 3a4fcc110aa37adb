"""The files that -o and -e name."""

import re

from clusters.schedulers.script import Expansion, OutputPath, output_path
from clusters.transport.shell import quote

PLACEHOLDERS = {
    "$HOME": "$HOME",
    "$USER": "$USER",
    "$JOB_ID": "$JOB_ID",
    "$JOB_NAME": "$JOB_NAME",
    "$HOSTNAME": "$HOSTNAME",
    "$TASK_ID": "${PORTAL_TASK_INDEX:-undefined}",
}
PLACEHOLDER = re.compile("|".join(map(re.escape, PLACEHOLDERS)))


def parse_path(text: str) -> str:
    """From `[host:]path,...`, the path for any host. Raises ValueError if there is none."""
    for entry in text.split(","):
        host, colon, path = entry.partition(":")
        if path and not host:
            return path
        if host and not colon:
            return host
    raise ValueError(text)


def output_file(pattern: str | None, letter: str, directory: str | None) -> OutputPath | None:
    """A path that names a folder gets a file in it, `<name>.o<id>[.<task>]`. Only the running job can tell."""
    if not pattern:
        return None
    path = output_path(re.sub("^~(?=/|$)", "$HOME", pattern), PLACEHOLDERS)
    name = f"$JOB_NAME.{letter}$JOB_ID${{PORTAL_TASK_INDEX:+.$PORTAL_TASK_INDEX}}"
    if pattern.endswith("/"):
        return (*path, Expansion(name))
    word = "".join(f'"{part.word}"' if isinstance(part, Expansion) else quote(part) for part in path)
    start = f'cd -- "$SGE_O_WORKDIR" && cd -- {quote(directory or ".")} 2>/dev/null'
    return (*path, Expansion(f'$({start}; [[ -d {word} ]] && printf %s "/{name}")'))
