"""The `name = value` blocks that `qstat -f` and `pbsnodes` print, the only format that no job can spoil."""

import re
from collections.abc import Iterator

from clusters.transport.shell import command, printable

Attributes = dict[str, str]

ATTRIBUTE = re.compile(r"^ {4,5}([\w.]+) = (.*)$", re.MULTILINE)


def trim_command(attributes: str) -> str:
    """A task's whole record is 2 kB or, with -V, far more. A line that starts with a tab continues the one before."""
    return command("awk", rf"!/^\t/ {{ keep = /^(Job Id: |$|    ({attributes}) = )/ }} keep")


def blocks(output: bytes, heading: str) -> Iterator[tuple[str, Attributes]]:
    """Each block's name, and its attributes under lower-case names.

    A variable with line breaks is printed raw. So a heading counts only after an empty line, and of two attributes
    with one name, the first.
    """
    text = printable(output.replace(b"\n\t", b""))  # Lines are wrapped even in the middle of a character.
    parts = re.split(rf"(?:\A\n*|\n\n){heading}(\S+) *(?=\n)", text)
    for name, body in zip(parts[1::2], parts[2::2], strict=True):
        yield name, {key.lower(): value.strip() for key, value in reversed(ATTRIBUTE.findall(body))}


def number(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch("-?[0-9]{1,9}", text) else None
