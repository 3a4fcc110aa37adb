"""Where a user starts from: the home, the stage area, the site's other roots, and bookmarks."""

from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from clusters.models import Registration
from clusters.transport.paths import RemotePath
from common.problems import Problem

MAX_BOOKMARKS = 50


@dataclass(frozen=True)
class Place:
    kind: str
    title: str
    path: RemotePath


def places_of(registration: Registration) -> list[Place]:
    return [
        Place("home", pgettext("folder", "Home"), registration.resolve(RemotePath())),
        Place("stage", _("Stage area"), registration.stage_root),
        *(Place("root", path.display, path) for path in registration.file_roots),
        *(Place("bookmark", each.path.display_name or "/", each.path) for each in registration.bookmarks.all()),
    ]


def add_bookmark(registration: Registration, path: RemotePath) -> None:
    if registration.bookmarks.filter(path=path).exists():
        return
    if registration.bookmarks.count() >= MAX_BOOKMARKS:
        raise Problem("too_many", _("You may have %d bookmarks on a cluster. Remove one first.") % MAX_BOOKMARKS)
    registration.bookmarks.create(path=path)


def remove_bookmark(registration: Registration, path: RemotePath) -> None:
    registration.bookmarks.filter(path=path).delete()
