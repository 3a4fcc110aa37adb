"""Uploads that can be resumed. Their bytes go straight into a draft on the cluster."""

from collections.abc import Iterable
from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, command
from common.problems import Problem
from filebrowser.models import Transfer
from filebrowser.paths import valid_name
from filebrowser.problems import FileProblem, checked
from filebrowser.remote import bash
from filebrowser.transfer.writing import DRAFTING, SECONDS_OF_SILENCE, Attributes, at_fault, check_size, record_upload

KEPT_FOR = timedelta(days=7)  # From the last byte.
MAX_UNFINISHED = 1000


def begin(
    registration: Registration, path: RemotePath, size: int, attributes: Attributes, *, overwrite: bool, metadata: str
) -> Transfer:
    valid_name(path.name)
    if registration.transfers.filter(is_complete=False).count() >= MAX_UNFINISHED:
        raise Problem("too_many", _("You may have %d unfinished uploads. Finish or cancel some.") % MAX_UNFINISHED, 429)
    transfer = Transfer(registration=registration, path=path, size=check_size(size), overwrite=overwrite)
    transfer.metadata, transfer.expires_at = metadata, timezone.now() + KEPT_FOR
    with access.connect(registration) as connection:
        reply = connection.run(_script(transfer, attributes, name=f".hpcportal-upload.{transfer.pk.hex}") + "begin")
    inode, _space, draft = checked(reply, at_fault(path, reply)).stdout.partition(b" ")
    transfer.inode, transfer.draft = inode.decode(), RemotePath.from_bytes(draft)
    transfer.save(force_insert=True)
    if not size:
        offset_of(transfer, attributes)
    return transfer


def offset_of(transfer: Transfer, attributes: Attributes) -> int:
    if transfer.is_complete:
        return transfer.size
    with access.connect(transfer.registration) as connection:
        return _settled(transfer, connection.run(_script(transfer, attributes, draft=transfer.draft) + "settle"))


def append(transfer: Transfer, start: int, chunks: Iterable[bytes], size: int, attributes: Attributes) -> int:
    """Returns the new offset. Whatever arrives is kept, even if the body is cut short."""
    if start + size > transfer.size:
        raise Problem("too_large", _("This goes past the length that the upload was begun with."), 413)
    if transfer.is_complete and start == transfer.size:
        return start
    if transfer.is_complete:
        raise FileProblem(transfer.path, "Wrong offset")
    script = _script(transfer, attributes, draft=transfer.draft, start=start) + "append"
    with access.connect_for_transfer(transfer.registration) as connection:
        return _settled(transfer, connection.send(script, chunks, timeout=SECONDS_OF_SILENCE, is_lasting=True))


def discard(transfer: Transfer) -> None:
    if not transfer.is_complete:
        with access.connect(transfer.registration) as connection:
            connection.run(command("rm", "-f", "--", transfer.draft))
    transfer.delete()


def _script(transfer: Transfer, attributes: Attributes, **values: str | int | RemotePath) -> str:
    own = {"size": transfer.size, "overwrite": transfer.overwrite, "follows_link": False, **vars(attributes)}
    return bash(*DRAFTING, "transfer", path=transfer.path, inode=transfer.inode, if_version="", **own, **values)


def _settled(transfer: Transfer, reply: Reply) -> int:
    offset = int(checked(reply, transfer.path).stdout)
    unfinished = Transfer.objects.filter(pk=transfer.pk, is_complete=False)
    is_complete = offset == transfer.size
    transfer.expires_at = timezone.now() + KEPT_FOR
    if unfinished.update(is_complete=is_complete, expires_at=transfer.expires_at) and is_complete:
        record_upload(transfer.registration, transfer.path, transfer.size)
    return offset
