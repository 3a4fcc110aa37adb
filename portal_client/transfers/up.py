"""Files and folders to the cluster."""

import io
import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from portal_client.display import Advance, progress
from portal_client.errors import Refused
from portal_client.transfers.local import Source
from portal_client.transfers.remote import Entry, Remote, ref, shown
from portal_client.transfers.tally import SMALL_BYTES, Tally, batches, is_of_one_file
from portal_client.transfers.tus import Upload

FEW = 5


def upload(
    remote: Remote, sources: Sequence[Source], folder: bytes, tally: Tally, *, overwrite_newer: bool = False
) -> None:
    """Sends those that `folder` lacks, or has in another size or time."""
    there = _existing(remote, sources, folder, tally)
    wanted, lack_execute = [], []
    for source in sources:
        entry = there.get(source.name)
        if entry and entry.type == "file" and not source.is_folder:
            if entry.lead_over(float(source.modified)) > 0 and not overwrite_newer:
                tally.keep_newer(shown(entry.path))
                continue
            if source.mode & ~entry.mode & 0o100:
                lack_execute.append(entry)
            if entry.matches(source.size, float(source.modified)):
                tally.unchanged += 1
                continue
        if not (entry and source.is_folder and entry.type == "directory"):
            wanted.append(source)

    with progress("Sending", sum(source.size for source in wanted)) as advance:
        for base, together in _by_base(wanted, there).items():
            for batch in batches(together, lambda source: (source.size, source.name)):
                with tally.going_on():
                    _send_together(remote, batch, posixpath.join(folder, base), tally, advance)
        for source in wanted:
            if source.size > SMALL_BYTES:
                with tally.going_on():
                    Upload(remote, source, posixpath.join(folder, source.name), advance).run()
                    tally.add(source.size)
    for entries in batches(lack_execute, lambda entry: (0, entry.path)):  # A replaced file keeps its old mode.
        body = {"action": "chmod", "mode": "+x", "paths": [ref(entry.path) for entry in entries]}
        operation = remote.api.call("POST", f"{remote.route}operations/", json=body)
        if operation["state"] == "failed":
            tally.fail(operation["explanation"])


def _existing(remote: Remote, sources: Sequence[Source], folder: bytes, tally: Tally) -> dict[bytes, Entry]:
    """Only what the sources could meet: `folder` may be a whole home."""
    tops = {source.name: source for source in sources if b"/" not in source.name}
    if len(tops) <= FEW:
        found = {name: entry for name in tops if (entry := remote.entry_if_there(posixpath.join(folder, name)))}
    elif remote.entry_if_there(folder):
        found = {posixpath.basename(entry.path): entry for entry in remote.children(folder)}
    else:
        found = {}
    for source in sorted(sources, key=lambda source: source.name):  # A folder comes before what is in it.
        entry = found.get(source.name)
        if entry is None or (entry.type != "link" and source.name not in tops):
            continue
        if entry.type == "link":  # An upload goes through one, though a listing does not.
            entry = found[source.name] = _behind(remote, entry)
        if source.is_folder and entry.type == "directory":
            found |= {source.name + b"/" + below: inner for below, inner in remote.tree(entry.path, tally).items()}
    return found


def _behind(remote: Remote, link: Entry) -> Entry:
    """The link itself, if it leads nowhere."""
    try:
        return remote.entry(link.path)
    except Refused as error:
        if not is_of_one_file(error):
            raise
    return link


def _by_base(sources: Sequence[Source], there: dict[bytes, Entry]) -> dict[bytes, list[Source]]:
    """The small ones. A folder that was named may be a link on the cluster, which a tar has to be unpacked inside."""
    groups = defaultdict(list)
    for source in sources:
        top, _slash, below = source.name.partition(b"/")
        if source.size <= SMALL_BYTES:
            is_inside = bool(below) and top in there and there[top].type == "directory"
            groups[top if is_inside else b""].append(replace(source, name=below) if is_inside else source)
    return groups


def _send_together(remote: Remote, batch: Sequence[Source], folder: bytes, tally: Tally, advance: Advance) -> None:
    import tarfile

    packed, sizes = io.BytesIO(), []
    with tarfile.open(fileobj=packed, mode="w", encoding="utf-8") as archive:
        for source in batch:
            with tally.going_on():
                content = b"" if source.is_folder else source.file.read_bytes()
                member = tarfile.TarInfo(source.name.decode(errors="surrogateescape"))
                member.type = tarfile.DIRTYPE if source.is_folder else tarfile.REGTYPE
                member.size, member.mode, member.pax_headers = len(content), source.mode, {"mtime": source.modified}
                archive.addfile(member, io.BytesIO(content))
                sizes += [] if source.is_folder else [len(content)]
    tar = packed.getvalue()
    query = {"path": folder, "overwrite": "true", "keep_times": "true"}
    headers = {"Content-Type": "application/octet-stream"}
    remote.api.persist(lambda: remote.api.call("PUT", f"{remote.route}archive/", query, headers=headers, body=tar))
    for size in sizes:
        tally.add(size)
    advance(sum(sizes))
