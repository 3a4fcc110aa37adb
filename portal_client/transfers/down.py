"""Files and folders from the cluster. Each is written as a draft, and gets its name once it is whole."""

import hashlib
import os
import posixpath
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from portal_client.api import CHUNK
from portal_client.display import Advance, progress
from portal_client.errors import Refused
from portal_client.transfers.local import local_name
from portal_client.transfers.patterns import Wants
from portal_client.transfers.remote import DRAFT_PREFIX, Entry, Remote, ref, shown
from portal_client.transfers.replacing import replace_content
from portal_client.transfers.tally import SMALL_BYTES, Tally, batches, is_of_one_file


@dataclass(frozen=True)
class Wanted:
    entry: Entry
    file: Path

    @property
    def draft(self) -> Path:
        digest = hashlib.sha256(os.fsencode(self.file.name)).hexdigest()[:16]
        return self.file.with_name(f"{DRAFT_PREFIX.decode()}{digest}.part")

    def new_draft(self) -> BinaryIO:
        self.draft.unlink(missing_ok=True)
        # The umask applies. A file that is here already may have been made private.
        mode = 0o600 if self.file.is_file() else self.entry.mode & 0o777 | 0o600
        return open(self.draft, "xb", opener=lambda path, flags: os.open(path, flags, mode))

    def name_draft(self, tally: Tally) -> None:
        size = self.draft.stat().st_size
        os.utime(self.draft, (self.entry.modified, self.entry.modified))
        if self.file.is_file():
            replace_content(self.draft, self.file)
            if self.entry.mode & ~(mode := self.file.stat().st_mode) & 0o100:
                self.file.chmod(mode | 0o100)
        else:
            self.draft.replace(self.file)
        tally.add(size)


def plan(
    remote: Remote,
    entry: Entry,
    target: Path,
    tally: Tally,
    *,
    overwrite_newer: bool = False,
    wants: Wants | None = None,
) -> Iterator[Wanted]:
    """The files that `target` needs in order to be a copy of `entry`. Makes its folders.

    `wants` chooses among the files in a folder.
    """
    if entry.type != "directory":
        target.parent.mkdir(parents=True, exist_ok=True)
        yield from _if_needed(entry, target, tally, overwrite_newer)
        return
    tree = remote.tree(entry.path, tally)
    if wants:
        chosen = [path.split(b"/") for path, inner in tree.items() if inner.type != "directory" and wants(path)]
        needed = {b"/".join(parts[: depth + 1]) for parts in chosen for depth in range(len(parts))}
        tree = {path: inner for path, inner in tree.items() if path in needed}
    target.mkdir(parents=True, exist_ok=True)
    folders, taken = {b"": target}, set()
    for relative, inner in sorted(tree.items()):
        parent, name = posixpath.split(relative)
        if parent not in folders:
            continue
        file = folders[parent] / local_name(name)
        key = str(file) if sys.platform == "linux" else str(file).casefold()
        if key in taken:
            tally.fail(f"{shown(inner.path)} would replace another file, since this system takes their names for one.")
        elif inner.type != "directory":
            yield from _if_needed(inner, file, tally, overwrite_newer)
        elif file.is_symlink():
            tally.fail(f"{file} is a link, so nothing is written through it.")
        else:
            with tally.going_on():
                file.mkdir(inner.mode & 0o777 | 0o700, exist_ok=True)
                folders[relative] = file
        taken.add(key)


def _if_needed(entry: Entry, file: Path, tally: Tally, overwrite_newer: bool) -> Iterator[Wanted]:
    if entry.type != "file":
        tally.leave_out(shown(entry.path), "a link" if entry.type == "link" else "not an ordinary file")
    elif file.exists() and not file.is_file():
        tally.fail(f"{file} is not an ordinary file, so it is not replaced.")
    elif file.exists() and entry.matches((status := file.stat()).st_size, status.st_mtime):
        tally.unchanged += 1
        if entry.mode & ~status.st_mode & 0o100 and not file.is_symlink():
            file.chmod(status.st_mode | 0o100)
    elif file.exists() and entry.lead_over(file.stat().st_mtime) < 0 and not overwrite_newer:
        tally.keep_newer(str(file))
    else:
        yield Wanted(entry, file)


def download(remote: Remote, wanted: Sequence[Wanted], tally: Tally) -> None:
    # A zip cannot spell a name that is not UTF-8.
    small = [each for each in wanted if each.entry.size <= SMALL_BYTES and _is_utf8(each.entry.path)]
    done: set[Wanted] = set()
    with progress("Fetching", sum(each.entry.size for each in wanted)) as advance:
        for batch in batches(small if len(small) > 1 else [], lambda each: (each.entry.size, each.entry.path)):
            for each in _fetch_together(remote, batch, tally):
                done.add(each)
                advance(each.entry.size)
        for each in wanted:  # Also what a zip lacked, so that the portal says why.
            if each not in done:
                with tally.going_on():
                    _fetch_alone(remote, each, advance)
                    each.name_draft(tally)


def _fetch_together(remote: Remote, batch: Sequence[Wanted], tally: Tally) -> Iterator[Wanted]:
    """The zip's names are only looked up among those asked for. They never become paths."""
    import zipfile

    paths = [each.entry.path for each in batch]
    common = posixpath.commonpath([posixpath.dirname(path) for path in paths])
    with tempfile.TemporaryFile() as spool:

        def fetch() -> None:
            spool.seek(0)
            spool.truncate()
            with remote.api.open("POST", f"{remote.route}archive/", json={"paths": [*map(ref, paths)]}) as response:
                spool.writelines(response.stream(CHUNK))

        try:
            remote.api.persist(fetch)
        except Refused as error:
            if is_of_one_file(error):
                return
            raise
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(spool) as archive:
            members = {info.orig_filename.partition("/")[2]: info for info in archive.infolist()}
            for each in batch:
                if info := members.get(each.entry.path.removeprefix(common).lstrip(b"/").decode()):
                    with tally.going_on(), archive.open(info) as content:
                        with each.new_draft() as draft:
                            shutil.copyfileobj(content, draft)
                        each.name_draft(tally)
                    yield each


def _fetch_alone(remote: Remote, wanted: Wanted, advance: Advance) -> None:
    """Goes on from the draft's end, if the file still has the ETag that is noted beside the draft."""
    draft, note, position = wanted.draft, wanted.draft.with_suffix(".etag"), 0

    def fetch() -> None:
        nonlocal position
        # From one byte back, since a range that starts at the end of a whole draft would be refused.
        start = max(draft.stat().st_size - 1, 0) if draft.exists() and note.exists() else 0
        version = note.read_text() if start else ""
        headers = {"Range": f"bytes={start}-", "If-Range": version} if version else {}
        with remote.api.open("GET", f"{remote.route}content/", {"path": wanted.entry.path}, headers) as response:
            is_resumed = response.status == 206
            with draft.open("r+b") if is_resumed else wanted.new_draft() as stream:
                note.write_text(version if is_resumed else response.headers.get("ETag", ""))
                stream.seek(start if is_resumed else 0)
                for chunk in response.stream(CHUNK):
                    stream.write(chunk)
                    advance(stream.tell() - position)
                    position = stream.tell()

    remote.api.persist(fetch, lambda: position)
    note.unlink()


def _is_utf8(path: bytes) -> bool:
    return path.decode(errors="ignore").encode() == path
