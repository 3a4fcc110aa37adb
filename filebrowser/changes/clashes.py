"""Names that are taken in a folder, and free ones to use instead."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import decode, quote
from filebrowser.browse.listing import MAX_LISTING_BYTES
from filebrowser.problems import cause_in, checked

EXTENSION = re.compile(r"(?<=.)((?:\.tar)?\.[A-Za-z][A-Za-z0-9]{0,7})\Z", re.DOTALL)


class Clash(TextChoices):
    REPLACE = "replace", _("Replace")
    SKIP = "skip", _("Skip")
    KEEP_BOTH = "keep_both", _("Keep both")


def free_names(registration: Registration, folder: RemotePath, names: Sequence[str]) -> dict[str, str]:
    """For each of the names that is taken, one that is not."""
    find = rf"export LC_ALL=C; cd -P -- {quote(folder)} && find . -mindepth 1 -maxdepth 1 -printf '%f\0'"
    with access.connect(registration) as connection:
        reply = connection.run(find, max_output=MAX_LISTING_BYTES)
    if cause_in(reply.error) != "not_found":
        checked(reply, folder)
    there = set(decode(reply.stdout).split("\0"))
    taken, free = there | set(names), {}
    for name in filter(there.__contains__, names):
        free[name] = next(other for other in _numbered(name) if other not in taken)
        taken.add(free[name])
    return free


def _numbered(name: str) -> Iterator[str]:
    """With a hyphen, as job folders are: spaces and brackets would need quotes in every script."""
    stem, extension, *_rest = *EXTENSION.split(name), ""
    return (f"{stem}-{number}{extension}" for number in count(2))
