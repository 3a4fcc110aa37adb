"""Bash scripts that are kept as files in a package, and read their values from variables."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from clusters.transport.shell import Word, assignments


@cache
def source(package: str, name: str) -> str:
    """Without its comments, since bash reads a script from a pipe one byte at a time."""
    lines = files(package).joinpath(f"{name}.sh").read_text().splitlines(keepends=True)
    return "".join(line for line in lines if not line.lstrip().startswith("# "))


def filled(package: str, /, *names: str, **variables: Word | Sequence[Word]) -> str:
    return assignments(**variables) + "".join(source(package, name) for name in names)
