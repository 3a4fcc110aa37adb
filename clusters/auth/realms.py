"""Which account a cluster's login belongs to, also after the cluster has changed its realm."""

from contextlib import suppress

from django.db import IntegrityError, transaction

from accounts.models import User
from clusters.models import Cluster, Identity
from common.logins import bare_name


def identity_of(cluster: Cluster, login: str, new_owner: User | None = None) -> Identity:
    """For a login that sshd has just accepted. One that is new gets an account, unless `new_owner` is to have it.

    A realm may be a mistake, so it never joins two accounts: a login keeps the one that it had on this cluster.
    """
    realm = cluster.effective_realm
    # A cluster that joins a realm brings its users along.
    realms = [cluster.own_realm, realm, *(member.own_realm for member in Cluster.objects.filter(realm=realm))]
    known = Identity.objects.filter(realm__in=realms).select_related("user")
    found = sorted(known.filter(login=login), key=lambda each: realms.index(each.realm))
    # Another spelling must not give a disabled user a new account.
    for disabled in known.filter(user__is_active=False):
        if disabled in found or (not found and bare_name(disabled.login) == bare_name(login)):
            return disabled
    if found:
        shared = Identity.objects.get_or_create(realm=realm, login=login, defaults={"user": found[0].user})[0]
        return shared if shared.user_id == found[0].user_id else found[0]
    with suppress(IntegrityError), transaction.atomic():  # Another first sign-in may get there first.
        name = f"{login}@{cluster.realm or cluster.name}"
        user = new_owner or User.objects.create_user(_free_name(name), is_local=False)
        Identity.objects.create(user=user, realm=realm, login=login)
    return known.get(realm=realm, login=login)


def leave(cluster: Cluster, realm: str) -> None:
    """The cluster has left a realm, and takes its users with it."""
    is_last = not Cluster.objects.filter(realm=realm).exclude(pk=cluster.pk).exists()
    registered = set(cluster.registrations.filter(home__isnull=False).values_list("user", "login"))
    elsewhere = set(Identity.objects.exclude(realm=realm).values_list("user", "login"))
    for identity in Identity.objects.filter(realm=realm):
        who = (identity.user_id, identity.login)
        # Of the others, nothing says that the login is theirs here too.
        if who in registered or (is_last and who not in elsewhere):
            own = Identity.objects.get_or_create(
                realm=cluster.own_realm, login=identity.login, defaults={"user": identity.user}
            )[0]
            if own.user_id != identity.user_id:  # The login has two accounts, and this is the way to the other.
                continue
        if is_last:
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


def _free_name(wanted: str) -> str:
    name, number = wanted[:140], 1
    while User.objects.filter(username=name).exists():
        number += 1
        name = f"{wanted[:140]}-{number}"
    return name
