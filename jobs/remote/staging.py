"""Put a job's files on the cluster, in one command. Nothing that is there already is lost."""

import re
import tarfile
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from clusters.transport.connection import Connection
from clusters.transport.errors import Unreachable
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply
from filebrowser.problems import cause_in
from jobs.remote import bash

HOLDING = ".uploads"  # In the stage root: see jobs/inputs/holding_folders.py.
LINK_ABOVE_BYTES = 2**30
KEPT_BYTES = 16 * 2**20  # Of a job's uploads, in a second copy that the job does not touch.
MAX_FOLDER_NAME = 80
CHUNK = 2**18
CUT_SHORT, COPY_FAILED, NAME_TAKEN = 82, 83, 84
SECONDS_FOR_UPLOADS, SECONDS_FOR_COPIES = 120, 3600  # Of silence.


@dataclass(frozen=True)
class Parcel:
    token: str
    script_name: RemotePath
    script: bytes
    uploads: Sequence[tuple[RemotePath, Path]] = ()  # By name in the job's folder.
    copies: Sequence[tuple[RemotePath, RemotePath]] = ()
    to_keep: Sequence[RemotePath] = ()  # The names of those that have no original on the cluster.
    replaceable: Sequence[RemotePath] = ()  # The names of those that may take the place of others, in place.
    shares_uploads: bool = False  # With another job, which must not see what this one does to them.
    sweep: bytes = b""


class StagingFailed(Exception):
    def __init__(self, path: RemotePath, said: str) -> None:
        self.path, self.said = path, said


def sweep_path(directory: RemotePath, token: str) -> RemotePath:
    """Beside the control folder, whose being there says that all has arrived."""
    return directory / ".portal" / f"{token}.sweep"


def kept_script(token: str) -> RemotePath:
    """From the folder of a job that runs in place."""
    return RemotePath(".portal", f"{token}.script")


def kept_folder(directory: RemotePath, token: str) -> RemotePath:
    return directory / ".portal" / f"{token}.inputs"


def replaced_folder(directory: RemotePath, token: str) -> RemotePath:
    return directory / ".portal" / f"{token}.replaced"


def folder_name(job_name: str) -> str:
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", job_name) if not unicodedata.combining(c))
    return re.sub(r"[^A-Za-z0-9._-]+", "_", unaccented).lstrip("._-")[:MAX_FOLDER_NAME].rstrip("._-") or "job"


def stage(connection: Connection, root: RemotePath, job_name: str, parcel: Parcel) -> RemotePath:
    return root / _send(connection, "stage", root, root, parcel, name=folder_name(job_name)).text.strip()


def stage_in_place(connection: Connection, stage_root: RemotePath, folder: RemotePath, parcel: Parcel) -> RemotePath:
    _send(connection, "stage_in_place", stage_root, folder, parcel)
    return folder


def _send(
    connection: Connection, script: str, stage_root: RemotePath, folder: RemotePath, parcel: Parcel, name: str = ""
) -> Reply:
    copies = [path for copy_name, source in parcel.copies for path in (source, copy_name)]
    text = bash(
        "stamp",
        "draft",
        script,
        copies=copies,
        to_keep=list(parcel.to_keep),
        kept=kept_folder(RemotePath(), parcel.token),
        replaceable=list(parcel.replaceable),
        aside=replaced_folder(RemotePath(), parcel.token),
        kept_bytes=KEPT_BYTES,
        holding=stage_root / HOLDING,
        copies_uploads=parcel.shares_uploads,
        root=folder,
        name=name,
        token=parcel.token,
        link_above=LINK_ABOVE_BYTES,
        cut_short=CUT_SHORT,
        copy_failed=COPY_FAILED,
        name_taken=NAME_TAKEN,
    )
    timeout = SECONDS_FOR_COPIES if copies else SECONDS_FOR_UPLOADS
    reply = connection.send(text, _tar(parcel), timeout=timeout)
    if reply.exit_code == COPY_FAILED and cause_in(reply.error) not in ("no_space", "quota_exceeded"):
        raise StagingFailed(parcel.copies[int(reply.stdout)][1], reply.error)
    if reply.exit_code == NAME_TAKEN:
        raise StagingFailed(folder / RemotePath.from_bytes(reply.stdout), "File exists")
    return _checked(reply, folder)


def _checked(reply: Reply, folder: RemotePath) -> Reply:
    if reply.exit_code == CUT_SHORT or reply.exit_code > 128:
        raise Unreachable("connection_lost")
    if not reply.ok:
        raise StagingFailed(folder, reply.error)
    return reply


def _tar(parcel: Parcel) -> Iterator[bytes]:
    yield _header(parcel.script_name, len(parcel.script), 0o777) + parcel.script + _padding(len(parcel.script))
    for name, file in parcel.uploads:
        with file.open("rb") as stream:
            size, chunk = file.stat().st_size, stream.read(CHUNK)
            yield _header(name, size, 0o777 if chunk.startswith((b"#!", b"\x7fELF")) else 0o666) + chunk
            yield from iter(lambda: stream.read(CHUNK), b"")
            yield _padding(size)
    if parcel.sweep:
        yield _header(sweep_path(RemotePath(), parcel.token), len(parcel.sweep), 0o600) + parcel.sweep
        yield _padding(len(parcel.sweep))
    yield _header(RemotePath(".portal", parcel.token), 0, 0o700, tarfile.DIRTYPE) + bytes(tarfile.RECORDSIZE)


def _header(name: RemotePath, size: int, mode: int, kind: bytes = tarfile.REGTYPE) -> bytes:
    info = tarfile.TarInfo(str(name))
    info.size, info.mode, info.type = size, mode, kind
    return info.tobuf(tarfile.GNU_FORMAT, "utf-8", "surrogateescape")


def _padding(size: int) -> bytes:
    return bytes(-size % tarfile.BLOCKSIZE)
