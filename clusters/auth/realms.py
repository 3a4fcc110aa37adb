"""Which account a cluster's login belongs to, also after the cluster has changed its realm."""

from contextlib import suppress

from django.db import IntegrityError, transaction
from django.db.models import F

from accounts.models import User
from clusters.auth import joining
from clusters.models import Cluster, Identity
from common.problems import Problem


def identity_of(cluster: Cluster, login: str, new_owner: User | None = None) -> Identity:
    """For a login that has just been proven. One that is new gets an account, unless `new_owner` is to have it."""
    realm, known = cluster.effective_realm, Identity.objects.filter(login=login).select_related("user")
    # A cluster that joins a realm brings its users along, each at their next sign-in.
    members = Cluster.objects.filter(realm=realm)
    for brought in known.filter(realm__in=[member.own_realm for member in members]).order_by("pk"):
        present = known.filter(realm=realm).first()
        if present is None:
            known.filter(pk=brought.pk).update(realm=realm)
        elif not brought.user.is_active:
            return brought
        elif present != brought and not _absorb(present, brought) and brought.realm == cluster.own_realm:
            return brought if present.user.is_active else present
    if not known.filter(realm=realm).exists():
        with suppress(IntegrityError), transaction.atomic():  # Another first sign-in may get there first.
            name = f"{login}@{cluster.realm or cluster.name}"
            user = new_owner or User.objects.create_user(_free_name(name), is_local=False)
            Identity.objects.create(user=user, realm=realm, login=login)
    return known.get(realm=realm)


def leave(cluster: Cluster, realm: str) -> None:
    """The cluster has left a realm, and takes its users with it. Accounts are joined only as their users sign in."""
    is_last = not Cluster.objects.filter(realm=realm).exclude(pk=cluster.pk).exists()
    identities = Identity.objects.filter(realm=realm)
    if not is_last:  # Of the others, nothing says that the login is theirs here too.
        identities = identities.filter(
            user__registrations__cluster=cluster,
            user__registrations__login=F("login"),
            user__registrations__home__isnull=False,
        )
    for identity in identities:
        own = Identity.objects.get_or_create(
            realm=cluster.own_realm, login=identity.login, defaults={"user": identity.user}
        )[0]
        # Otherwise the login has two accounts. The one in the cluster's own realm is the one with its jobs.
        if is_last and own.user_id == identity.user_id:
            identity.delete()


def share(cluster: Cluster, other: Cluster) -> None:
    """One login is one person on both."""
    if not other.realm:
        other.realm = next(
            name
            for name in (other.name, *(f"{other.name[:40]}-{number}" for number in range(2, 1000)))
            if not (Cluster.objects.filter(realm=name).exists() or Identity.objects.filter(realm=name).exists())
        )
        other.save(update_fields=["realm"])
    cluster.realm = other.realm
    cluster.save(update_fields=["realm"])


def _absorb(present: Identity, brought: Identity) -> bool:
    if present.user_id != brought.user_id:
        try:
            joining.join(present.user, brought.user)
        except Problem:
            return False
    Identity.objects.filter(pk=brought.pk).delete()
    return True


def _free_name(wanted: str) -> str:
    name, number = wanted[:140], 1
    while User.objects.filter(username=name).exists():
        number += 1
        name = f"{wanted[:140]}-{number}"
    return name
