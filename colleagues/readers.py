"""Who may see a share."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from django.db.models import F, Q
from django.http import Http404
from django.utils import timezone

from accounts.models import User
from clusters import access
from clusters.models import Registration
from clusters.models.cluster import admits
from clusters.problems import ClusterProblem
from clusters.transport.shell import command
from colleagues import shares
from colleagues.models import Membership, Share, ShareQuerySet

CHECKED_EVERY, TRUSTED_FOR = timedelta(minutes=5), timedelta(days=1)  # The second while the cluster cannot be asked.
NEW_FOR = timedelta(days=14)
SECONDS_TO_ANSWER = 10


def find(user: User, pk: str) -> tuple[Share, Registration]:
    """With the registration over which this user reads its files. Its owner may look too. Raises Problem."""
    if share := _offered().filter(pk=pk).first():
        for reader in _proven(user):
            if reader.cluster_id == share.registration.cluster_id and _is_for(share, reader):
                return share, reader
    raise Http404


def shared_with(user: User) -> ShareQuerySet:
    """It asks for the user's groups, on each cluster where anything is shared with one."""
    wanted = Q(pk__in=[])
    for reader in _proven(user):
        groups: Sequence[str] = ()
        if _offered().filter(registration__cluster=reader.cluster_id, is_for_a_group=True).exists():
            with suppress(ClusterProblem):
                groups = current_groups(reader)
        wanted |= _addressed_to(reader, groups)
    return _offered().filter(wanted).exclude(registration__user=user)


def new_to(user: User) -> ShareQuerySet:
    """By the groups that are known, so that no page waits for a cluster. Opening one checks them."""
    wanted = Q(pk__in=[])
    for reader in _proven(user):
        wanted |= _addressed_to(reader, getattr(reader, "membership", reader).groups)
    recent = _offered().filter(wanted, created_at__gt=timezone.now() - NEW_FOR)
    return recent.exclude(registration__user=user).exclude(opened_by=user)


def current_groups(reader: Registration) -> Sequence[str]:
    """Raises ClusterProblem."""
    if reader.cluster.is_local:
        return list(reader.groups)
    known, now = getattr(reader, "membership", None), timezone.now()
    if known and now - known.checked_at < CHECKED_EVERY:
        return list(known.groups)
    try:
        with access.connect(reader) as connection:
            # With a name, `id` asks the directory. Without, it gives the groups that the connection began with.
            reply = connection.run(command("id", "-Gnz", "--", reader.login), timeout=SECONDS_TO_ANSWER)
    except ClusterProblem:
        if known and now - known.checked_at < TRUSTED_FOR:
            return list(known.groups)
        raise
    groups = [name.decode(errors="replace") for name in reply.stdout.split(b"\0")[:-1]]
    Membership.objects.update_or_create(registration=reader, defaults={"groups": groups, "checked_at": now})
    return groups


def _offered() -> ShareQuerySet:
    """A template that was saved anew for another cluster is not for those who have the same names there."""
    is_at_home = Q(template=None) | Q(template__cluster=F("registration__cluster"))
    return shares.live().filter(is_at_home, registration__is_active=True, registration__user__is_active=True)


def _proven(user: User) -> list[Registration]:
    """Anyone can register any login with a key that has yet to work. Only a login that has worked tells its home."""
    own = Registration.objects.active().filter(user=user, home__isnull=False).select_related("membership")
    return [each for each in own if admits(each.cluster.groups, each.groups)]


def _is_for(share: Share, reader: Registration) -> bool:
    if share.registration_id == reader.pk:
        return True
    return share.name in current_groups(reader) if share.is_for_a_group else share.name == reader.login


def _addressed_to(reader: Registration, groups: Sequence[str]) -> Q:
    names = Q(is_for_a_group=False, name=reader.login) | Q(is_for_a_group=True, name__in=groups)
    return names & Q(registration__cluster=reader.cluster_id)
