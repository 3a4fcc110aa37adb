"""The changes that take no time: a new file or folder, and a new name."""

from collections.abc import Sequence
from typing import Any

from accounts import audit
from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from filebrowser.paths import valid_name
from filebrowser.problems import checked
from filebrowser.remote import bash

MAX_PATHS_AUDITED = 20
CREATE = {
    "file": """! is_there "$path" || fail 'File exists'; set -C; : >"$path" """,
    "directory": 'mkdir -- "$path"',
}
RENAME = """
! is_there "$target" || fail 'File exists'
mv -nT -- "$path" "$target" && { ! is_there "$path" || fail 'File exists'; }
"""


def create(registration: Registration, path: RemotePath, kind: str) -> None:
    valid_name(path.name)
    with access.connect(registration) as connection:
        checked(connection.run(bash(path=path) + CREATE[kind]), path)
    record(registration, f"new_{kind}", [path])


def rename(registration: Registration, path: RemotePath, name: str) -> RemotePath:
    valid_name(path.name)
    target = path.parent / valid_name(name)
    if target != path:
        with access.connect(registration) as connection:
            reply = connection.run(bash(path=path, target=target) + RENAME)
        checked(reply, target if reply.error == "File exists" else path)
        record(registration, "rename", [path], to=target.display)
    return target


def record(registration: Registration, change: str, paths: Sequence[RemotePath], **values: Any) -> None:
    shown = [path.display for path in paths[:MAX_PATHS_AUDITED]]
    values = {"cluster": registration.cluster.name, "change": change, "paths": shown, "count": len(paths), **values}
    audit.record("files_changed", registration.user, **values)
