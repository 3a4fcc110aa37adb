"""What a share's recipient cannot read, why, and what would let them. It looks over the owner's login."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from clusters import access
from clusters.transport.connection import Connection
from clusters.transport.paths import RemotePath
from clusters.transport.shell import command
from colleagues.files import needs, remote
from colleagues.files.acls import PASS, Acl, Person
from colleagues.models import Share
from common.problems import Problem


@dataclass(frozen=True)
class Survey:
    targets: Collection[RemotePath] = ()
    left_out: Collection[RemotePath] = ()
    # What is closed, and can be opened:
    to_pass: Collection[RemotePath] = ()
    to_read: Collection[RemotePath] = ()
    laid_open: Collection[RemotePath] = ()  # Not shared, but readable by whoever may pass.
    # What is closed, and cannot:
    not_owned: Collection[RemotePath] = ()
    masked: Collection[RemotePath] = ()
    has_setfacl: bool = True
    is_shut: bool = False  # By a folder that cannot be opened, on the way to all of it.
    acls: Mapping[RemotePath, Acl] = field(default_factory=dict)
    changes: Mapping[RemotePath, Acl] = field(default_factory=dict)

    @property
    def is_readable(self) -> bool:
        return not (self.to_pass or self.to_read or self.not_owned or self.masked)

    @property
    def can_grant(self) -> bool:
        return bool(self.changes) and self.has_setfacl and not self.is_shut

    @property
    def digest(self) -> str:
        """Of what its owner agrees to. A running job may add files to its folder meanwhile."""
        return hashlib.sha256(repr((self.targets, self.to_pass, self.laid_open)).encode()).hexdigest()[:16]


def of(share: Share) -> Survey:
    """Raises Problem."""
    if share.unix_id is None:
        return Survey()
    with access.connect(share.registration) as connection:
        return over(connection, share)


def over(connection: Connection, share: Share) -> Survey:
    needed = needs.of(share, connection)
    me, groups, setfacl = connection.run_all(["id -u", command("id", "-G", "--", share.name), "hash setfacl getfacl"])
    assert share.unix_id is not None
    if share.is_for_a_group:
        person = Person(None, [share.unix_id])
    else:
        person = Person(share.unix_id, [int(gid) for gid in groups.stdout.split()])
    acls = remote.read(connection, {*needed.targets, *needed.way})
    folders = [path for path in needed.targets if path in acls and acls[path].is_folder]
    acls |= remote.read(connection, folders, remote.WITHIN, remote.MAX_FILES + 1)
    if len(acls) > remote.MAX_FILES:
        message = _("It has over %d files, which is too many to check. Set their permissions in Files.")
        raise Problem("too_many_files", message % remote.MAX_FILES, 413)

    wanted = {path: needed.rights_at(path) & acl.to_read for path, acl in acls.items()}
    closed = sorted(path for path, acl in acls.items() if wanted[path] & ~acl.rights_of(person))
    own = {path for path in closed if str(acls[path].uid) == me.text.strip()}
    changes = {path: changed for path in own if (changed := acls[path].granting(share.principal, wanted[path]))}
    stuck = set(closed) - changes.keys()
    to_pass = [path for path in closed if path in changes and wanted[path] == PASS]
    return Survey(
        targets=sorted(needed.targets),
        left_out=sorted(needed.left_out),
        to_pass=to_pass,
        to_read=[path for path in closed if path in changes and wanted[path] != PASS],
        laid_open=sorted(_laid_open(connection, needed, to_pass, person)),
        not_owned=sorted(stuck - own),
        masked=sorted(stuck & own),
        has_setfacl=setfacl.ok,
        is_shut=all(path in stuck or not stuck.isdisjoint(path.parents) for path in needed.targets),
        acls=acls,
        changes=changes,
    )


def _laid_open(
    connection: Connection, needed: needs.Needs, to_pass: list[RemotePath], person: Person
) -> Iterator[RemotePath]:
    """A closed home often guards files whose own modes let anyone read them."""
    behind = [folder for folder in needed.way if any(folder.is_relative_to(gate) for gate in to_pass)]
    for path, acl in remote.read(connection, behind, remote.BESIDE, remote.MAX_NEIGHBOURS).items():
        if not needed.rights_at(path) and acl.rights_of(person):
            yield path
