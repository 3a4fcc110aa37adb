"""The boxes of the Permissions dialog."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext_lazy as _

from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import command
from common.problems import Problem

CLASSES = {"u": (_("You"), 0o700), "g": (_("Group"), 0o070), "o": (_("Everyone"), 0o007)}
RIGHTS = {"r": (_("Read"), 0o444), "w": (_("Write"), 0o222), "x": (_("Run or open"), 0o111)}


def table(registration: Registration, paths: Sequence[RemotePath]) -> dict[str, Any]:
    modes = _modes(registration, paths)
    rows = [
        (title, [(name, who + right, _state(modes, theirs & bits)) for right, (name, bits) in RIGHTS.items()])
        for who, (title, theirs) in CLASSES.items()
    ]
    return {"permissions": rows, "rights": [name for name, _bits in RIGHTS.values()]}


def _modes(registration: Registration, paths: Sequence[RemotePath]) -> set[int]:
    """For a link, that of its file, which is what chmod changes."""
    with suppress(Problem), access.connect(registration) as connection:
        return {int(mode, 8) for mode in connection.run(command("stat", "-Lc", "%a", "--", *paths)).stdout.split()}
    return set()


def _state(modes: set[int], bit: int) -> str:
    states = {"on" if mode & bit else "off" for mode in modes}
    return states.pop() if len(states) == 1 else "mixed"
