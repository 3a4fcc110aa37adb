"""One large file up, from wherever an earlier try or an earlier run stopped."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO
from urllib.parse import urlsplit

from portal_client import storage
from portal_client.api import CHUNK
from portal_client.display import Advance
from portal_client.errors import Failure, Refused, Unanswered
from portal_client.transfers.local import Source
from portal_client.transfers.remote import Remote

VERSION = {"Tus-Resumable": "1.0.0"}
PIECE_BYTES = 64 * 2**20


class Upload:
    def __init__(self, remote: Remote, source: Source, path: bytes, advance: Advance) -> None:
        self._remote, self._api, self._source, self._path, self._advance = remote, remote.api, source, path, advance
        self._note = storage.unfinished(remote.api.url, remote.route, path)
        self._version = [str(source.file.absolute()), source.size, source.modified]
        self._route, self._offset, self._shown = "", 0, 0

    def run(self) -> None:
        self._route = self._api.persist(self._earlier) or self._api.persist(self._begin)
        self._api.persist(self._send_the_rest, lambda: self._offset)
        self._note.delete()

    def _earlier(self) -> str:
        """Its route, if it is of this very content and the portal still has it unfinished."""
        note = self._note.read()
        try:
            if note.get("version") == self._version and self._offset_of(note["route"]) < self._source.size:
                return str(note["route"])
        except Refused as error:
            if error.status != 404:
                raise
        if note:
            with suppress(Refused):
                self._api.call("DELETE", note["route"], headers=VERSION)
        return ""

    def _begin(self) -> str:
        source, uploads = self._source, f"{self._remote.route}uploads/"
        query = {"path": self._path, "overwrite": "true", "modified": source.modified, "mode": f"{source.mode:o}"}
        with self._api.open("POST", uploads, query, VERSION | {"Upload-Length": str(source.size)}) as response:
            location = urlsplit(response.headers["Location"])
        route = f"{uploads}{location.path.rpartition('/')[2]}?{location.query}"  # The token stays with its own host.
        self._note.write(route=route, version=self._version)
        return route

    def _offset_of(self, route: str) -> int:
        with self._api.open("HEAD", route, headers=VERSION) as response:
            return int(response.headers["Upload-Offset"])

    def _send_the_rest(self) -> None:
        self._offset = self._offset_of(self._route)
        while self._offset < self._source.size:
            length = min(PIECE_BYTES, self._source.size - self._offset)
            headers = VERSION | {
                "Upload-Offset": str(self._offset),
                "Content-Length": str(length),
                "Content-Type": "application/offset+octet-stream",
            }
            with self._source.file.open("rb") as stream:
                stream.seek(self._offset)
                try:
                    with self._api.open("PATCH", self._route, None, headers, body=self._read(stream, length)) as answer:
                        self._offset = int(answer.headers["Upload-Offset"])
                except Refused as error:
                    if error.code == "wrong_offset":  # The request that was cut off has written a little more.
                        raise Unanswered(error.message) from error
                    raise
        self._show(self._offset)

    def _read(self, stream: BinaryIO, length: int) -> Iterator[bytes]:
        for start in range(0, length, CHUNK):
            chunk = stream.read(min(CHUNK, length - start))
            # Before the bytes go, so that a mixture of two versions never gets the file's name.
            now = os.fstat(stream.fileno())
            if (now.st_size, now.st_mtime_ns) != (self._source.size, self._source.status.st_mtime_ns):
                raise Failure(f"{self._source.file} changed while it was being sent. Try again.")
            yield chunk
            self._show(stream.tell())

    def _show(self, position: int) -> None:
        self._advance(position - self._shown)
        self._shown = position
