"""What a share's recipient cannot read, why, and what would let them. It looks over the owner's login."""

import hashlib
from collections.abc import Collection, Mapping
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
    to_bar: Collection[RemotePath] = ()  # The portal's own folders, which that would bring within reach.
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
    me, groups = connection.run_all(["id -u", command("id", "-G", "--", share.name)])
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
    beside = {path: acl for path, acl in _beside(connection, needed, folders, changes).items() if acl.rights_of(person)}
    barred = {
        path: acl.barring(share.principal)
        for path, acl in beside.items()
        if path.name == needs.OWN_FOLDER and str(acl.uid) == me.text.strip()
    }
    return Survey(
        targets=sorted(needed.targets),
        left_out=sorted(needed.left_out),
        to_pass=to_pass,
        to_read=[path for path in closed if path in changes and wanted[path] != PASS],
        to_bar=sorted(barred),
        laid_open=sorted(beside.keys() - barred.keys()),
        not_owned=sorted(stuck - own),
        masked=sorted(stuck & own),
        has_setfacl=remote.has_acl_tools(connection),
        is_shut=all(path in stuck or not stuck.isdisjoint(path.parents) for path in needed.targets),
        acls=acls | beside,
        changes=changes | barred,
    )


def _beside(
    connection: Connection, needed: needs.Needs, folders: list[RemotePath], opened: Collection[RemotePath]
) -> remote.Acls:
    """What is not shared, and comes within reach. A closed home often guards files that anyone may read."""
    way, shared = (
        [path for path in paths if any(gate in opened for gate in (path, *path.parents))]
        for paths in (needed.way, folders)
    )
    found = remote.read(connection, way, remote.BESIDE, remote.MAX_NEIGHBOURS)
    return {
        **{path: acl for path, acl in found.items() if not needed.rights_at(path)},
        **remote.read(connection, shared, remote.HIDDEN, remote.MAX_NEIGHBOURS),
        **remote.read(connection, [folder / needs.OWN_FOLDER for folder in (*way, *shared)]),
    }
