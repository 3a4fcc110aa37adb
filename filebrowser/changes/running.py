"""Carry out one operation on its cluster, follow its progress, and say how it ended."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import closing

from django.conf import settings
from django.utils.translation import gettext as _

from clusters import access
from clusters.problems import SENTENCES, ClusterProblem
from clusters.transport.connection import Connection
from clusters.transport.paths import RemotePath
from clusters.transport.shell import command, printable
from common.database import give_back
from filebrowser.browse.sizes import UNLIMITED
from filebrowser.changes.clashes import Clash
from filebrowser.models import Operation
from filebrowser.paths import archive_stem, common_folder
from filebrowser.problems import FileProblem, cause_in, path_named_in
from filebrowser.remote import WINDOWS_ZIP, bash

State = Operation.State
REPORT = re.compile(rb"(pid|total|entries|bytes|done)((?: [0-9]{1,18}){0,2})")
FIELDS = {b"total": ("entries_total", "bytes_total"), b"entries": ("entries_done",), b"bytes": ("bytes_done",)}
MAX_SAID = 4000
SECONDS_BETWEEN_SAVES = 0.5


def take_turn(operation: Operation) -> None:
    """A worker's step. One that was cut off is not run again: the files may be others by now."""
    if operation.state == State.RUNNING:
        _end(operation, State.FAILED, cause="interrupted")
    elif operation.state == State.WAITING:
        carry_out(operation)


def carry_out(operation: Operation) -> None:
    if not operation.row().filter(state=State.WAITING).update(state=State.RUNNING):
        return
    try:
        with access.connect(operation.registration) as connection:
            is_done, said = _follow(connection, operation)
    except ClusterProblem as problem:
        _end(operation, State.FAILED, cause=problem.code, detail=problem.detail)
        return
    if is_done:
        _end(operation, State.DONE)
    elif operation.cancel_requested:
        _end(operation, State.CANCELLED)
    else:
        _end(operation, State.FAILED, detail=said)


def explain(operation: Operation) -> str:
    """Empty unless it has failed."""
    if operation.state != State.FAILED:
        return ""
    if operation.cause == "interrupted":
        return _("The portal stopped before it was finished. Look at the files, then start it again.")
    if operation.cause in SENTENCES:
        return ClusterProblem(operation.registration.cluster, operation.cause, operation.detail).message
    said, cause = operation.detail, cause_in(operation.detail)
    if operation.action == Operation.Action.EXTRACT and cause == "not_a_folder":  # Through a link of its own.
        said = "contains '..'"
    message = FileProblem(_at_fault(operation, cause), said).message
    goes_file_by_file = operation.action in (Operation.Action.MOVE, Operation.Action.DELETE, Operation.Action.CHMOD)
    is_of_many = len(operation.refs) > 1 or (operation.entries_total or 0) > 1 or operation.clash == Clash.REPLACE
    is_partial = goes_file_by_file and is_of_many and not operation.is_across_disks
    return " ".join([message, _("The rest may have been done.")]) if is_partial else message


def _at_fault(operation: Operation, cause: str) -> RemotePath:
    first = operation.detail.partition("\n")[0]
    if operation.name_refs and cause in ("no_space", "quota_exceeded", "read_only"):
        return RemotePath(operation.folder)
    if operation.action == Operation.Action.COMPRESS and (member := re.match(r"tar: ([^/\\][^\\]*): Cannot ", first)):
        return RemotePath(common_folder(operation.paths), member[1])
    is_unclear = ".hpcportal-" in first or len(operation.refs) > 1
    return path_named_in(operation.detail, operation.folder if is_unclear else operation.paths[0])


def _follow(connection: Connection, operation: Operation) -> tuple[bool, str]:
    is_done, said, pid, saved_at, stop_reason = False, b"", "", time.monotonic(), b""
    with closing(connection.stream(bash("supervise", work=_work(operation)), is_lasting=True)) as output:
        for token in _tokens(output):
            report = REPORT.fullmatch(token)
            if not report:
                said += token[: max(0, MAX_SAID - len(said))]
            elif report[1] == b"pid":
                pid = report[2].decode().strip()
            elif report[1] == b"done":
                is_done = True
            else:
                vars(operation).update(zip(FIELDS[report[1]], map(int, report[2].split()), strict=False))
            if time.monotonic() - saved_at >= SECONDS_BETWEEN_SAVES and pid and not is_done:
                saved_at = time.monotonic()
                # A zip may understate what it holds.
                if operation.action == Operation.Action.EXTRACT and operation.bytes_done > settings.MAX_ARCHIVE_BYTES:
                    stop_reason = b"Too many bytes"
                if not operation.row().filter(cancel_requested=False).update(**_progress(operation)):
                    operation.cancel_requested = True
                give_back()
                if stop_reason or operation.cancel_requested:
                    connection.send(command("kill", pid), ())
                    pid = ""
    return is_done, printable(stop_reason or said).strip()


def _tokens(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\0")
        rest = rest[:MAX_SAID]
        yield from whole
    yield rest


def _work(operation: Operation) -> str:
    paths, is_archive = operation.paths, operation.action in (Operation.Action.COMPRESS, Operation.Action.EXTRACT)
    parent = common_folder(paths)
    return bash(
        "inherit",
        "replace",
        "place",
        "measure",
        "readers",
        "archives",
        "operations",
        id=operation.pk.hex,
        action=operation.action,
        paths=paths,
        folder=operation.folder,
        names=[result.name for result in operation.results],
        parent=parent,
        stem=archive_stem(paths[0].name),
        members=[path.relative_to(parent) for path in paths] if operation.action == Operation.Action.COMPRESS else [],
        overwrite=operation.clash == Clash.REPLACE,
        skips=operation.clash == Clash.SKIP and operation.action == Operation.Action.COPY,
        mode=operation.mode.partition(" ")[0],
        folder_mode=operation.mode.partition(" ")[2],
        recursive=operation.recursive,
        is_across_disks=operation.is_across_disks,
        windows_zip=WINDOWS_ZIP if operation.action == Operation.Action.EXTRACT else "",
        max_entries=settings.MAX_ARCHIVE_ENTRIES if is_archive else UNLIMITED,
        max_bytes=settings.MAX_ARCHIVE_BYTES if is_archive else UNLIMITED,
    )


def _progress(operation: Operation) -> dict[str, int | None]:
    return {name: getattr(operation, name) for names in FIELDS.values() for name in names}


def _end(operation: Operation, state: str, **fields: str) -> None:
    operation.row().update(state=state, next_action_at=None, **_progress(operation), **fields)
    vars(operation).update(state=state, **fields)
