"""Let a share's recipient read its files, and take that back when no share needs it any more."""

import uuid
from collections.abc import Iterator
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
from colleagues.files.acls import MASK, Acl
from colleagues.models import Grant, Keeper, Share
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
        _note(share, found)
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
    try:
        for principal in principals:
            with access.connect(registration, to_leave=True) as connection:
                said = _take_back_from(principal, registration, connection) or said
        pause = WHILE_REFUSED if said else None
    except Problem as problem:
        said, pause = problem.code, WHILE_DOWN if registration.is_active else WHILE_REFUSED
    keeper.row().update(problem=said)
    return pause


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


def _note(share: Share, found: survey.Survey) -> None:
    earlier = list(share.registration.grants.all())
    masks = {each.path: each.mask_before for each in earlier if each.path in found.changes}
    same = {each.path: each for each in earlier if each.principal == share.principal}
    new, widened = [], []
    for path, acl in found.changes.items():
        before, rights = found.acls[path].entries, acl.entries[share.principal]
        if row := same.get(path):
            row.rights = rights
            widened.append(row)
        else:
            row = Grant(registration=share.registration, principal=share.principal, path=path, rights=rights)
            row.rights_before, row.mask_before = before.get(share.principal), masks.get(path, before.get(MASK))
            new.append(row)
    Grant.objects.bulk_create(new, AT_A_TIME)
    Grant.objects.bulk_update(widened, ["rights"], AT_A_TIME)


def _take_back_from(principal: str, registration: Registration, connection: Connection) -> str:
    """Returns what the cluster said, if it would not."""
    lasting = [share for share in shares.live().filter(registration=registration) if share.principal == principal]
    needed = [needs.of(share, connection) for share in lasting]
    surplus: dict[RemotePath, tuple[Grant, int]] = {}
    for row in registration.grants.filter(principal=principal):
        kept = row.rights & max((each.rights_at(row.path) for each in needed), default=0)
        bars_in_vain = not row.rights and not any(each.rights_at(row.path.parent) for each in needed)
        if kept != row.rights or bars_in_vain:
            surplus[row.path] = row, kept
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
    gone = [row.pk for row, kept in surplus.values() if not kept]
    for start in range(0, len(gone), AT_A_TIME):
        Grant.objects.filter(pk__in=gone[start : start + AT_A_TIME]).delete()
    if changes:
        audit.record("files_taken_back", registration.user, principal=principal, count=len(changes))
    return ""
