"""A folder or a selection as one zip, made on the way from the cluster's tar. Links are never followed."""

import re
import stat
import time
from collections.abc import Generator, Iterator, Sequence

from django.conf import settings
from django.utils.translation import gettext as _

from clusters import access
from clusters.models import Registration
from clusters.transport.errors import Unreachable
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, decode, encode
from filebrowser.browse.reading import read_until_nul
from filebrowser.paths import common_folder
from filebrowser.remote import bash
from filebrowser.transfer import tar_stream
from filebrowser.transfer.tar_stream import TarStream
from filebrowser.transfer.zip_stream import ZipStream

STRAY_BYTE = re.compile("[\udc80-\udcff]")
SECONDS_OF_SILENCE = 600  # The files are counted first.


def zip_name(folder: RemotePath) -> str:
    """Of the archive, and of the one folder in it."""
    return {"": "root", "..": "folder"}.get(folder.name, folder.display_name)


def zip_folder(registration: Registration, folder: RemotePath) -> Generator[bytes, None, None]:
    return _zip(registration, folder, ["."])


def zip_selection(registration: Registration, paths: Sequence[RemotePath]) -> Generator[bytes, None, None]:
    folder = common_folder(paths)
    return _zip(registration, folder, [f"./{path.relative_to(folder)}" for path in paths])


def _zip(registration: Registration, folder: RemotePath, names: list[str]) -> Generator[bytes, None, None]:
    """The first item is empty, and comes once the files are known to be there and within the limits."""
    limits = {"max_entries": settings.MAX_ARCHIVE_ENTRIES, "max_bytes": settings.MAX_ARCHIVE_BYTES}
    replies: list[Reply] = []
    with access.connect_for_transfer(registration) as connection:
        script = bash("measure", "pack", folder=folder, names=names, **limits)
        output = connection.stream(script, timeout=SECONDS_OF_SILENCE, is_lasting=True)

        def chunks(first: bytes) -> Iterator[bytes]:
            yield from filter(None, [first])
            replies.append((yield from output))

        try:
            tar = chunks(read_until_nul(output, folder)[1:])
            yield b""
            archive, top = ZipStream(), zip_name(folder)
            left_out = yield from _repack(TarStream(tar), archive, top)
            for _padding in tar:
                pass
        except EOFError as error:  # Only a broken connection tells the client that its copy is short.
            raise Unreachable("connection_lost") from error
        finally:
            output.close()
    if note := "".join(f"{line}\n" for line in left_out + replies[0].error.splitlines()).encode():
        name, mode = f"{top}-left-out.txt".encode(), stat.S_IFREG | 0o644
        yield from archive.add(name, mode, int(time.time()), len(note), [memoryview(note)])
    yield from archive.finish()


def _repack(tar: TarStream, archive: ZipStream, top: str) -> Generator[bytes, None, list[str]]:
    """Returns what a zip cannot hold."""
    left_out = []
    for member in tar.members():
        # A zip's names are UTF-8. Other bytes are percent-encoded, so that two names never become one.
        name = top + STRAY_BYTE.sub(lambda byte: f"%{encode(byte[0]).hex().upper()}", decode(member.name[1:]))
        if member.kind in (tar_stream.FILE, tar_stream.FOLDER):
            mode = member.mode | (stat.S_IFREG if member.kind == tar_stream.FILE else stat.S_IFDIR)
            yield from archive.add(name.encode(), mode, member.modified, member.size, tar.content(member.size))
        else:
            why = _("a link") if member.kind == tar_stream.LINK else _("not an ordinary file")
            left_out.append(f"{name}: {why}")
    return left_out
