"""Looking at files on a cluster."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Self
from urllib.parse import quote, unquote_to_bytes

from portal_client.api import Api, Json
from portal_client.errors import Failure, Refused
from portal_client.transfers.tally import Tally

# A job's control folder, and the drafts of transfers at either end.
CONTROL_FOLDER, DRAFT_PREFIX = b".portal", b".hpcportal-"
SNAPSHOT = re.compile(rb"\.portal-[0-9a-f]{32}")  # Of the script of a job that ran in place.


def is_the_portals_own(name: bytes) -> bool:
    return name == CONTROL_FOLDER or name.startswith(DRAFT_PREFIX) or SNAPSHOT.match(name) is not None


def ref(path: bytes) -> str:
    return quote(path, safe="")


def shown(path: bytes) -> str:
    return path.decode(errors="surrogateescape")


@dataclass(frozen=True)
class Entry:
    path: bytes
    type: str
    size: int
    modified: float
    mode: int

    @classmethod
    def from_json(cls, data: Json) -> Self:
        modified = datetime.fromisoformat(data["modified"]).timestamp()
        return cls(unquote_to_bytes(data["ref"]), data["type"], data["size"], modified, int(data["mode"], 8))

    def lead_over(self, modified: float) -> float:
        """By how many seconds it is newer. Some file systems keep only whole ones."""
        is_coarse = self.modified.is_integer() or modified.is_integer()
        lead = self.modified - modified
        return 0 if abs(lead) < (1 if is_coarse else 1e-4) else lead

    def matches(self, size: int, modified: float) -> bool:
        return self.size == size and not self.lead_over(modified)


class Remote:
    def __init__(self, api: Api, cluster: str) -> None:
        self.api, self.route = api, f"clusters/{cluster}/files/"

    def entry(self, path: bytes) -> Entry:
        return Entry.from_json(self.api.get(f"{self.route}entry/", path=path))

    def entry_if_there(self, path: bytes) -> Entry | None:
        try:
            return self.entry(path)
        except Refused as error:
            if error.code != "not_found":
                raise
        return None

    def children(self, folder: bytes) -> list[Entry]:
        return [Entry.from_json(item) for item in self.api.each(self.route, path=folder)]

    def tree(self, folder: bytes, tally: Tally) -> dict[bytes, Entry]:
        """All below `folder`, which is an entry's path, by the path from there. Links are not followed."""
        return {_below(folder, entry.path): entry for entry in self._walk(folder, tally)}

    def _walk(self, folder: bytes, tally: Tally) -> Iterator[Entry]:
        """One search is far quicker than a listing of each folder, but it stops at a few thousand names."""
        found, is_whole = [], True
        for page in self.api.pages(self.route, path=folder, search="*"):
            if page["cut_short"]:
                found, is_whole = self.children(folder), False
                break
            found += [Entry.from_json(item) for item in page["results"]]
        parents = {posixpath.dirname(entry.path) for entry in found}
        for entry in found:
            if any(map(is_the_portals_own, _below(folder, entry.path).split(b"/"))):
                continue
            yield entry
            # To a search, a folder that may not be read looks empty.
            may_be_closed = entry.path not in parents and entry.mode & 0o555 != 0o555
            if entry.type == "directory" and (may_be_closed or not is_whole):
                with tally.going_on():
                    yield from self._walk(entry.path, tally)


def _below(folder: bytes, path: bytes) -> bytes:
    """Local paths are built from this, so it is where a portal's names stop being trusted."""
    prefix = folder.rstrip(b"/") + b"/"
    relative = path.removeprefix(prefix)
    if not path.startswith(prefix) or b"\0" in relative or {b"", b".", b".."} & set(relative.split(b"/")):
        raise Failure(f"The portal listed {shown(path)}, which is not inside {shown(folder)}.")
    return relative
