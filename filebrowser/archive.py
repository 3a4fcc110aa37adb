"""A folder as one zip, made on the way from the cluster's tar. Nothing is stored, and links are never followed."""

import io
import re
import tarfile
import time
import zipfile
from collections.abc import Generator, Iterator

from django.utils.translation import gettext as _

from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, encode, quote
from filebrowser.reading import read_until_nul

CHUNK = 2**18
ZIP_TIMES = (315_619_200, 4_354_732_800)  # The format holds the years 1980 to 2107.
STRAY_BYTE = re.compile("[\udc80-\udcff]")
TAR = "tar --create --hard-dereference --ignore-failed-read --exclude=.portal --file=- ."


def zip_name(folder: RemotePath) -> str:
    """Of the archive, and of the one folder in it."""
    return {"": "root", "..": "folder"}.get(folder.name, folder.display_name)


def zip_folder(registration: Registration, folder: RemotePath) -> Generator[bytes, None, None]:
    """The first item is empty, and comes once the folder is known to be readable."""
    with access.connect(registration) as connection:
        chunks = connection.stream(rf"export LC_ALL=C; cd -P -- {quote(folder)} && : <. && printf '\0' && {TAR}")
        try:
            source = _Source(read_until_nul(chunks, folder)[1:], chunks)
            yield b""
            yield from _repack(source, zip_name(folder))
        finally:
            chunks.close()


def _repack(source: "_Source", top: str) -> Iterator[bytes]:
    sink, left_out = _Sink(), []
    tar = tarfile.open(fileobj=source, mode="r|", encoding="utf-8", bufsize=CHUNK)  # noqa: SIM115
    with tar, zipfile.ZipFile(sink, "w") as archive:
        for member in tar:
            # A zip's names are UTF-8. Other bytes are percent-encoded, so that two names never become one.
            name = top + STRAY_BYTE.sub(lambda byte: f"%{encode(byte[0]).hex().upper()}", member.name.removeprefix("."))
            if member.isdir():
                archive.mkdir(name)
            elif member.isfile() and (content := tar.extractfile(member)):
                with archive.open(_zip_info(name, member), "w") as target:
                    while chunk := content.read(CHUNK):
                        target.write(chunk)
                        yield from sink.drain()
            else:
                left_out.append(f"{name}: {_('a link') if member.issym() else _('not an ordinary file')}")
        if left_out := left_out + source.finish().error.splitlines():
            archive.writestr(f"{top}-left-out.txt", "\n".join(left_out) + "\n")
    yield from sink.drain()


def _zip_info(name: str, member: tarfile.TarInfo) -> zipfile.ZipInfo:
    info = zipfile.ZipInfo(name, time.gmtime(min(max(member.mtime, ZIP_TIMES[0]), ZIP_TIMES[1]))[:6])
    info.file_size, info.external_attr = member.size, (0o100000 | member.mode) << 16
    return info


class _Source(io.BytesIO):
    """A stream's chunks as a file."""

    def __init__(self, first: bytes, chunks: Generator[bytes, None, Reply]) -> None:
        self._first, self._chunks = first, chunks
        self._reply: Reply | None = None

    def read(self, size: int | None = -1) -> bytes:
        chunk, self._first = self._first, b""
        try:
            return chunk or (b"" if self._reply else next(self._chunks))
        except StopIteration as end:
            self._reply = end.value
            return b""

    def finish(self) -> Reply:
        while self._reply is None:
            self.read()
        return self._reply


class _Sink(io.RawIOBase):
    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._chunks.append(bytes(data))
        return len(data)

    def drain(self) -> list[bytes]:
        chunks, self._chunks = self._chunks, []
        return [b"".join(chunks)] if chunks else []
