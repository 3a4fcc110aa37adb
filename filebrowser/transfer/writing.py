"""Write one file, or many from a tar. Each gets its name only once all of it is there."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

from django.conf import settings
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from accounts import audit
from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply
from common.problems import Problem
from filebrowser.problems import cause_in, checked, path_named_in
from filebrowser.remote import bash

SECONDS_OF_SILENCE = 120
DRAFTING = ("inherit", "replace", "draft")


@dataclass(frozen=True)
class Attributes:
    """What a file brings along from where it was. Empty is "not given"."""

    modified: str = ""  # Seconds since 1970.
    mode: str = ""  # In octal. The umask or a default ACL applies, and a file that is replaced keeps its own.


def check_size(size: int) -> int:
    if size > settings.MAX_UPLOAD_BYTES:
        message = _("An upload may have at most %s (PORTAL_MAX_UPLOAD_MB).")
        raise Problem("too_large", message % filesizeformat(settings.MAX_UPLOAD_BYTES), 413)
    return size


def write_file(
    registration: Registration,
    path: RemotePath,
    chunks: Iterable[bytes],
    size: int,
    *,
    overwrite: bool,
    attributes: Attributes | None = None,
    if_version: str = "",
    follows_link: bool = False,
) -> str:
    """Returns the new version. With `if_version`, the file must still have that one, or with `*` any.

    A link at `path` is replaced, unless `follows_link`: its file may be a data set that other folders link to as well.
    """
    values = {"size": check_size(size), "overwrite": overwrite, **vars(attributes or Attributes())}
    script = bash(*DRAFTING, "write", path=path, if_version=if_version, follows_link=follows_link, **values)
    with access.connect_for_transfer(registration) as connection:
        reply = connection.send(script, chunks, timeout=SECONDS_OF_SILENCE, is_lasting=True)
    checked(reply, at_fault(path, reply))
    record_upload(registration, path, size)
    return reply.text.strip()


def unpack(
    registration: Registration,
    folder: RemotePath,
    tar: Iterable[bytes],
    size: int,
    *,
    overwrite: bool,
    keeps_times: bool,
) -> tuple[int, int]:
    """Returns the number of its entries, and of those that were skipped for want of `overwrite`."""
    values = {"size": check_size(size), "overwrite": overwrite, "max_entries": settings.MAX_ARCHIVE_ENTRIES}
    with access.connect_for_transfer(registration) as connection:
        script = bash("inherit", "replace", "place", "unpack", folder=folder, keeps_times=keeps_times, **values)
        reply = connection.send(script, chain(tar, [b"whole\n"]), timeout=SECONDS_OF_SILENCE, is_lasting=True)
    entries, skipped = map(int, checked(reply, path_named_in(reply.error, folder)).stdout.split())
    record_upload(registration, folder, size, entries=entries)
    return entries, skipped


def at_fault(path: RemotePath, reply: Reply) -> RemotePath:
    is_of_the_draft = ".hpcportal-" in reply.error and cause_in(reply.error) in ("not_found", "permission_denied")
    return path.parent if is_of_the_draft else path


def record_upload(registration: Registration, path: RemotePath, size: int, **values: Any) -> None:
    audit.record("uploaded", cluster=registration.cluster.name, path=path.display, size=size, **values)
