"""Choosing files on the cluster by pattern."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase

import click

from portal_client.errors import Failure
from portal_client.transfers.remote import Entry, Remote, is_the_portals_own, shown

WILDCARD = re.compile(rb"[*?[]")

Wants = Callable[[bytes], bool]


def expand(remote: Remote, pattern: bytes) -> list[tuple[bytes, Entry]]:
    """As a shell would. Each comes with its path from the pattern's first wildcard on."""
    if b"**" in pattern:
        raise Failure("To look in folders at any depth, write: hpcportal get FOLDER --only '*.csv'")
    parts = pattern.split(b"/")
    first = next(position for position, part in enumerate(parts) if WILDCARD.search(part))
    base = remote.entry(b"".join(part + b"/" for part in parts[:first]))
    found = [(b"", base)]
    for part in (part for part in parts[first:] if part not in (b"", b".")):
        found = [
            (posixpath.join(path, name), entry)
            for path, folder in found
            if folder.type == "directory"
            for name, entry in _matching(remote, folder, part)
        ]
    return [(path, entry) for path, entry in found if entry.type == "directory" or not pattern.endswith(b"/")]


def _matching(remote: Remote, folder: Entry, part: bytes) -> Iterator[tuple[bytes, Entry]]:
    for entry in remote.children(folder.path):
        name = posixpath.basename(entry.path)
        is_hidden = name in (b"", b".", b"..") or is_the_portals_own(name) or name[:1] == b"." != part[:1]
        if not is_hidden and fnmatchcase(shown(name), shown(part)):
            yield name, (entry.type == "link" and remote.entry_if_there(entry.path)) or entry


def only(patterns: Sequence[str]) -> Wants:
    """Whether a path inside a folder is wanted. The patterns are read as those of `.gitignore` are."""
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(
            pattern.removeprefix(".") if pattern[:2] == "./" else pattern for pattern in patterns
        )
    except ValueError as error:
        raise click.BadParameter(f"{error}.", param_hint="--only") from error
    return lambda path: spec.match_file(shown(path))
