"""Reading and setting permissions on a cluster."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from django.utils.translation import gettext as _

from clusters.transport.connection import Connection
from clusters.transport.paths import RemotePath
from clusters.transport.shell import assignments, command
from colleagues.files import acls
from colleagues.files.acls import Acl
from common.problems import Problem
from filebrowser.problems import cause_in

MAX_FILES, MAX_NEIGHBOURS = 25_000, 2000
SECONDS = 120
ACL_TOOLS = ("setfacl", "getfacl")
GONE = ("not_found", "not_a_folder")
Acls = dict[RemotePath, Acl]

EACH_PATH = r"""export LC_ALL=C; printf '%s\0' "${paths[@]}" | xargs -0 """
# Links are never followed. WITHIN leaves out hidden names, and with them the portal's own files.
ALONE, BESIDE, HIDDEN = "-maxdepth 0", "-mindepth 1 -maxdepth 1", "-xdev -mindepth 1 -name '.*' -prune"
WITHIN = f"{HIDDEN} -o"
FIND = """sh -c 'find "$@" '"$scope"' "(" -type f -o -type d ")" '"$action" find | head -zn "$most" """


def has_acl_tools(connection: Connection) -> bool:
    return connection.run(command("hash", *ACL_TOOLS)).ok


def real_paths(connection: Connection, paths: Collection[RemotePath]) -> dict[RemotePath, RemotePath]:
    if not paths:
        return {}
    reply = connection.run(assignments(paths=list(paths)) + EACH_PATH + "realpath -zm --", timeout=SECONDS)
    found = [RemotePath.from_bytes(each) for each in reply.stdout.split(b"\0")[:-1]]
    if len(found) != len(paths):
        raise _unreadable(reply.error)
    return dict(zip(paths, found, strict=True))


def read(
    connection: Connection,
    paths: Collection[RemotePath],
    scope: str = ALONE,
    most: int = 10**9,
    *,
    is_strict: bool = False,
) -> Acls:
    """Of the files and folders that exist. Without `getfacl`, their modes alone.

    If it `is_strict`, one that exists and cannot be read raises Problem.
    """
    if not paths:
        return {}

    def search(action: str) -> str:
        return assignments(paths=list(paths), scope=scope, most=most, action=action) + EACH_PATH + FIND

    modes, lists = connection.run_all(
        [search(r"-printf '%y %U %G %m %p\0'"), search("-print0") + "| xargs -0r getfacl -anpEs --"], timeout=SECONDS
    )
    if is_strict and (errors := [line for line in lists.error.splitlines() if cause_in(line) not in GONE]):
        raise _unreadable(errors[0])
    found: Acls = {}
    for record in modes.stdout.split(b"\0")[:-1]:
        kind, uid, gid, mode, name = record.split(b" ", 4)
        found[RemotePath.from_bytes(name)] = Acl.of_mode(kind == b"d", int(uid), int(gid), int(mode, 8))
    for name, entries in acls.parse(lists.stdout):
        if (path := RemotePath.from_bytes(name)) in found:
            found[path] = replace(found[path], entries=entries)
    return found


def write(connection: Connection, old: Mapping[RemotePath, Acl], new: Iterable[tuple[RemotePath, Acl]]) -> str:
    """Returns what the cluster said of those that failed."""
    alike: defaultdict[tuple[str, ...], list[RemotePath]] = defaultdict(list)
    for path, acl in new:
        if options := old[path].options_for(acl):
            alike[options].append(path)
    scripts = [
        assignments(paths=paths) + EACH_PATH + command("setfacl", "-nP", *options, "--")
        for options, paths in alike.items()
    ]
    replies = connection.run_all(scripts, timeout=SECONDS) if scripts else []
    return "\n".join(reply.error or "setfacl" for reply in replies if not reply.ok)[:500]


def _unreadable(said: str) -> Problem:
    return Problem("no_permissions", _("The permissions could not be read. The cluster said: %s") % said[:500], 409)
