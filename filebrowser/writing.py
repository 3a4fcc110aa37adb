"""Write one file, or many from a tar. Each gets its name only once all of it is there."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from django.conf import settings
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from accounts import audit
from accounts.problems import Problem
from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from filebrowser.problems import cause_in, checked, path_named_in
from filebrowser.remote import bash

SECONDS_OF_SILENCE = 120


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
    if_version: str = "",
) -> str:
    """Returns the new version. With `if_version`, the file must still have that one."""
    script = bash("draft", "write", path=path, size=check_size(size), overwrite=overwrite, if_version=if_version)
    with access.connect_for_transfer(registration) as connection:
        reply = connection.send(script, chunks, timeout=SECONDS_OF_SILENCE)
    checked(reply, path.parent if cause_in(reply.error) == "not_found" else path)
    record_upload(registration, path, size)
    return reply.text.strip()


def unpack(registration: Registration, folder: RemotePath, tar: Iterable[bytes], size: int, *, overwrite: bool) -> int:
    """Returns the number of its entries. Without `overwrite`, files that are there already stay."""
    values = {"size": check_size(size), "overwrite": overwrite, "max_entries": settings.MAX_ARCHIVE_ENTRIES}
    with access.connect_for_transfer(registration) as connection:
        script = bash("place", "unpack", folder=folder, **values)
        reply = connection.send(script, chain(tar, [b"whole\n"]), timeout=SECONDS_OF_SILENCE)
    entries = int(checked(reply, path_named_in(reply.error, folder)).stdout)
    record_upload(registration, folder, size, entries=entries)
    return entries


def record_upload(registration: Registration, path: RemotePath, size: int, **values: Any) -> None:
    audit.record("uploaded", cluster=registration.cluster.name, path=path.display, size=size, **values)
