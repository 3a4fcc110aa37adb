"""Paths and names that users give."""

import os
import re
from collections.abc import Iterable, Sequence

from django.utils.formats import number_format
from django.utils.translation import gettext as _

from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import encode
from common.problems import Problem

MAX_PATH_BYTES = 4095
MAX_NAME_BYTES = 255
MAX_SELECTED = 5000
MAX_SELECTED_BYTES = 2**20  # They have to fit into one command's arguments.
STAND_IN = "\N{REPLACEMENT CHARACTER}"
UNTYPABLE = re.compile(f"[\x00-\x1f\udc80-\udcff{STAND_IN}]")
ARCHIVE = re.compile(r"(?<=.)\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz|zst))\Z", re.IGNORECASE | re.DOTALL)


def valid_path(path: RemotePath) -> RemotePath:
    if "\0" in str(path) or len(encode(str(path))) > MAX_PATH_BYTES:
        raise Problem("bad_path", _("A path has at most %d bytes, none of them NUL.") % MAX_PATH_BYTES)
    return path


def is_name(name: str) -> bool:
    return name not in ("", ".", "..") and "/" not in name and "\0" not in name and len(encode(name)) <= MAX_NAME_BYTES


def valid_name(name: str) -> str:
    if not is_name(name):
        raise Problem("bad_name", _("A name has 1 to %d bytes and no slash, and is not “.” or “..”.") % MAX_NAME_BYTES)
    return name


def given_path(text: str, registration: Registration) -> RemotePath:
    return valid_path(registration.resolve(RemotePath.from_text(text)))


def selection(paths: Iterable[RemotePath]) -> list[RemotePath]:
    """Without repeats, and without what is inside another of them."""
    unique = dict.fromkeys(paths)
    if not unique:
        raise Problem("nothing_selected", _("Select at least one file or folder."))
    if len(unique) > MAX_SELECTED or sum(len(encode(str(path))) for path in unique) > MAX_SELECTED_BYTES:
        raise Problem(
            "too_many",
            _("Select at most %s items at once, or their folder.") % number_format(MAX_SELECTED, force_grouping=True),
            413,
        )
    for path in unique:
        valid_name(path.name)
    is_inside = {
        folder: any(each in unique for each in (folder, *folder.parents)) for folder in {p.parent for p in unique}
    }
    return [path for path in unique if not is_inside[path.parent]]


def archive_stem(name: str) -> str:
    stem = ARCHIVE.sub("", name)
    return stem if stem != name and stem not in (".", "..") else f"{name}-extracted"


def common_folder(paths: Sequence[RemotePath]) -> RemotePath:
    return RemotePath(os.path.commonpath([path.parent for path in paths]))


def as_editable(name: str) -> str:
    """For a text field, which can hold neither a line end nor a byte that is not UTF-8."""
    return UNTYPABLE.sub(STAND_IN, name)


def as_edited(old: str, typed: str) -> str:
    """Each stand-in that is still there becomes what it stood for."""
    originals = UNTYPABLE.findall(old)
    if STAND_IN in typed and typed.count(STAND_IN) != len(originals):
        raise Problem("bad_name", _("Keep every “%s”, or replace them all.") % STAND_IN)
    name = re.sub(STAND_IN, lambda found: str(originals.pop(0)), typed)
    return name.strip(" ") if old == old.strip(" ") else name
