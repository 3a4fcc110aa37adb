"""Let a share's recipient read its files, and take that back when no granted share needs it any more."""

import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta

from celery import current_app
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from clusters import access
from clusters.models import Registration
from clusters.transport.connection import Connection
from clusters.transport.paths import RemotePath
from colleagues import shares
from colleagues.files import needs, remote, survey
from colleagues.files.acls import GROUP, MASK, OTHER, PASS, Acl
from colleagues.models import Grant, Keeper, Leftover, Share
from common import leases
from common.background import wake
from common.problems import Problem

LONGEST_GRANTING = timedelta(minutes=10)
WHILE_DOWN, WHILE_REFUSED = timedelta(minutes=1), timedelta(hours=1)
AT_A_TIME = 500


def grant(share: Share, digest: str = "") -> None:
    """With a survey's `digest`, only if that is still what it would change. Raises Problem."""
    nothing = Problem("nothing_to_grant", _("There is nothing that the portal could open to them."), 409)
    if share.unix_id is None:
        raise nothing
    with _turn(share.registration), access.connect(share.registration) as connection:
        found = survey.over(connection, share)
        if not found.can_grant:
            raise nothing
        if digest and digest != found.digest:
            raise Problem("changed", _("The files have changed since you looked. Nothing was granted."), 409)
        Share.objects.filter(pk=share.pk).update(is_granted=True)
        _note(share.registration, share.principal, found.acls, found.changes)
        audit.record("files_granted", share=str(share.pk), to=share.name, count=len(found.changes))
        # The way is opened last, and only if there is something at its end.
        for paths in (found.to_bar, found.to_read, found.to_pass):
            if said := remote.write(connection, found.acls, ((path, found.changes[path]) for path in paths)):
                message = _("Not all could be granted, perhaps since this disk has no ACLs. The cluster said: %s")
                raise Problem("no_acls", message % said, 409)


def take_back(keeper: Keeper) -> timedelta | None:
    """Returns when to try again."""
    registration, said, pause = keeper.registration, "", None
    principals = set(registration.grants.values_list("principal", flat=True))
    registration.leftovers.exclude(principal__in=principals).delete()
    try:
        for principal in principals:
            with access.connect(registration, to_leave=True) as connection:
                said = _take_back_from(principal, registration, connection) or said
        pause = WHILE_REFUSED if said else None
    except Problem as problem:
        said, pause = problem.code, WHILE_DOWN if registration.is_active else WHILE_REFUSED
    keeper.row().update(problem=said)
    return pause


def note_leftovers(share: Share) -> None:
    """Call it before the share, or what it shows, is deleted."""
    if share.unix_id is not None and Keeper.objects.filter(pk=share.registration_id).exists():
        whose = {"registration_id": share.registration_id, "principal": share.principal}
        Leftover.objects.bulk_create((Leftover(path=path, **whose) for path in needs.places_of(share)), AT_A_TIME)


def hurry(registration_id: int) -> None:
    keepers = Keeper.objects.filter(pk=registration_id)
    if keepers.update(next_action_at=timezone.now()):
        for cluster_id in keepers.values_list("registration__cluster", flat=True):
            wake_keepers(cluster_id)


def wake_keepers(cluster_id: int) -> None:
    wake(current_app.signature("colleagues.tasks.take_back", (cluster_id,)))


@contextmanager
def _turn(registration: Registration) -> Iterator[None]:
    now, lease = timezone.now(), uuid.uuid4()
    keeper = Keeper.objects.get_or_create(registration=registration)[0]
    free = keeper.row().filter(Q(leased_until=None) | Q(leased_until__lt=now))
    if not free.update(lease=lease, leased_until=now + LONGEST_GRANTING):
        raise Problem("busy", _("The portal is changing the permissions of your files. Try again in a moment."), 409)
    try:
        yield
    finally:
        keeper.row().filter(lease=lease).update(**leases.FREE)
        hurry(registration.pk)  # The share may have ended meanwhile.


def _note(
    registration: Registration, principal: str, acls: Mapping[RemotePath, Acl], changes: Mapping[RemotePath, Acl]
) -> None:
    earlier = list(registration.grants.all())
    masks = {each.path: each.mask_before for each in earlier if each.path in changes}
    same = {each.path: each for each in earlier if each.principal == principal}
    new, widened = [], []
    for path, acl in changes.items():
        before, rights = acls[path].entries, acl.entries[principal]
        if row := same.get(path):
            row.rights = rights
            widened.append(row)
        else:
            row = Grant(registration=registration, principal=principal, path=path, rights=rights)
            row.rights_before, row.mask_before = before.get(principal), masks.get(path, before.get(MASK))
            new.append(row)
    Grant.objects.bulk_create(new, AT_A_TIME)
    Grant.objects.bulk_update(widened, ["rights"], AT_A_TIME)


def _take_back_from(principal: str, registration: Registration, connection: Connection) -> str:
    """Returns what the cluster said, if it would not."""
    leftovers = list(registration.leftovers.filter(principal=principal))
    lasting = [share for share in shares.live().filter(registration=registration) if share.principal == principal]
    shown = {share: needs.of(share, connection) for share in lasting}
    granted = [each for share, each in shown.items() if share.is_granted]
    rows = [
        (row, row.rights & max((each.rights_at(row.path) for each in granted), default=0))
        for row in registration.grants.filter(principal=principal)
    ]
    still_open = {row.path for row, kept in rows if kept}
    surplus = {
        row.path: (row, kept)
        for row, kept in rows
        if kept != row.rights or (not row.rights and still_open.isdisjoint(row.path.parents))  # A bar in vain.
    }
    current, changes = remote.read(connection, surplus, is_strict=True), dict[RemotePath, Acl]()
    for path, acl in current.items():
        row, kept = surplus[path]
        if acl.entries.get(principal) == row.rights:  # Otherwise it is its owner's own by now.
            changes[path] = acl.restoring(principal, kept or row.rights_before, row.mask_before)
    if said := remote.write(connection, current, changes.items()):
        return said
    for row, kept in surplus.values():
        if kept:
            Grant.objects.filter(pk=row.pk).update(rights=kept)
    _delete(Grant, [row.pk for row, kept in surplus.values() if not kept])
    if changes:
        audit.record("files_taken_back", registration.user, principal=principal, count=len(changes))
    if leftovers and still_open:
        found = _no_longer_shown(connection, {each.path for each in leftovers}, list(shown.values()))
        within_reach = {path: acl for path, acl in found.items() if not still_open.isdisjoint(path.parents)}
        if said := _bar(connection, registration, principal, within_reach):
            return said
    _delete(Leftover, [each.pk for each in leftovers])
    return ""


def _no_longer_shown(
    connection: Connection, paths: Collection[RemotePath], shown: Sequence[needs.Needs]
) -> remote.Acls:
    """A folder that another share has to pass stands for what is in it."""
    found, unshown = remote.read(connection, set(remote.real_paths(connection, paths).values())), remote.Acls()
    while found:
        rights = {path: max((each.rights_at(path) for each in shown), default=0) for path in found}
        unshown |= {path: acl for path, acl in found.items() if not rights[path]}
        found = remote.read(connection, [path for path in found if rights[path] == PASS], remote.BESIDE)
    return unshown


def _bar(connection: Connection, registration: Registration, principal: str, acls: remote.Acls) -> str:
    """Those that their own permissions may leave open. An entry that their owner has made for this reader stays."""
    me = connection.run("id -u").text.strip()
    changes = {
        path: acl.barring(principal)
        for path, acl in acls.items()
        if str(acl.uid) == me and principal not in acl.entries and (acl.entries[OTHER] or acl.entries[GROUP])
    }
    _note(registration, principal, acls, changes)
    return remote.write(connection, acls, changes.items())


def _delete(model: type[Grant | Leftover], pks: Sequence[int]) -> None:
    for start in range(0, len(pks), AT_A_TIME):
        model.objects.filter(pk__in=pks[start : start + AT_A_TIME]).delete()
