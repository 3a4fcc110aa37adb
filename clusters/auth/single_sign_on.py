"""Someone whom the identity provider vouches for becomes the user of a cluster login."""

import re
from contextlib import suppress

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from accounts import audit, oidc
from accounts.models import BoundLogin, User
from clusters.auth import realms, signin
from clusters.models import Cluster, Identity
from common.problems import Problem

# Narrower than a login that is typed, since no sshd has seen this one, and it may go into a certificate.
LOGIN = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}")


def sign_in(person: oidc.Person) -> tuple[User, list[str]]:
    """The account, and what went wrong with its clusters. Raises Problem."""
    login, clusters = login_of(person), served_clusters()
    _bind(person, login)
    owners = _owners(login, clusters)
    if not all(owner.is_active for owner in owners.values()):
        raise Problem("disabled", _("An administrator has disabled your account on this portal."), 403)
    user, warnings = next(iter(owners.values())), []
    for cluster in clusters:
        if owners[cluster] != user:
            message = _("Your login on %s has another account here. To make them one, use “Join another login”.")
            warnings.append(message % cluster)
            continue
        try:
            signin.vouch_for(user, cluster, login)
        except Problem as problem:
            warnings.append(problem.message)
    return user, warnings


def login_of(person: oidc.Person) -> str:
    """Raises Problem."""
    claim = settings.OIDC_LOGIN_CLAIM
    name = person.claims.get(claim)
    if not (name and isinstance(name, str)):
        message = _("The single sign-on service did not give your login, in the claim “%s”. Tell an administrator.")
        raise Problem("no_claim", message % claim, 403)
    if claim == "email" and person.claims.get("email_verified") is not True:
        raise Problem("unverified", _("The single sign-on service has not verified your e-mail address."), 403)
    login, at, domain = name.partition("@")
    if at + domain.lower() != (settings.OIDC_DOMAIN and f"@{settings.OIDC_DOMAIN}"):
        message = _("“%s” is not of the domain whose users this portal takes. Tell an administrator if it should be.")
        raise Problem("other_domain", message % name[:100], 403)
    if not LOGIN.fullmatch(login):
        raise Problem("bad_login", _("“%s” cannot be a login on a cluster.") % name[:100], 403)
    if login.lower() == "root":
        raise Problem("root_refused", _("The portal does not act as root. Use an ordinary account."), 403)
    return f"{login}@{settings.OIDC_DOMAIN}" if at and settings.OIDC_DOMAIN_IN_LOGIN == "keep" else login


def served_clusters() -> list[Cluster]:
    """Those whose logins the provider names. Raises Problem."""
    clusters = {each.name: each for each in Cluster.objects.filter(is_local=False)}
    if unknown := [name for name in settings.OIDC_CLUSTERS if name not in clusters]:
        message = _("Single sign-on is set up for the cluster “%s”, which this portal does not have.")
        raise Problem("no_cluster", message % unknown[0], 503)
    if not clusters:
        raise Problem("no_cluster", _("This portal has no cluster yet."), 503)
    realm = next(iter(clusters.values())).effective_realm
    named = [clusters[name] for name in dict.fromkeys(settings.OIDC_CLUSTERS)]
    return named or [each for each in clusters.values() if each.effective_realm == realm]


def examine() -> tuple[str, str]:
    """What `doctor` says, and the remedy if it is a fault. Only a real sign-in can try the client's id and secret."""
    try:
        oidc.check_keys()
    except Problem as problem:
        remedy = "Check PORTAL_OIDC_ISSUER, and that this machine reaches it and trusts its certificate."
        return f"{settings.OIDC_ISSUER} is not usable: {problem.__cause__ or problem.message}", remedy
    try:
        names = ", ".join(cluster.name for cluster in served_clusters())
    except Problem as problem:
        return problem.message, "Add the cluster, or correct PORTAL_OIDC_CLUSTERS."
    return f"{settings.OIDC_ISSUER} answers with its keys, and names the logins of {names}", ""


def _bind(person: oidc.Person, login: str) -> None:
    own = BoundLogin.objects.filter(issuer=person.issuer, subject=person.subject)
    if not own.exists():
        with suppress(IntegrityError), transaction.atomic():
            BoundLogin.objects.create(issuer=person.issuer, subject=person.subject, login=login)
            audit.record("login_bound", login=login, subject=person.subject)
    bound = own.first()
    if bound is None:
        message = _("Somebody else has signed in here as %s before. If that login is yours now, tell an administrator.")
        raise Problem("login_taken", message % login, 403)
    if bound.login != login:  # Where users can rename themselves, they could otherwise try one login after another.
        message = _("You have signed in here as %(old)s before. To go on as %(new)s, tell an administrator.")
        raise Problem("login_changed", message % {"old": bound.login, "new": login}, 403)


def _owners(login: str, clusters: list[Cluster]) -> dict[Cluster, User]:
    """The login's account on each cluster. One that exists comes first, and gets the clusters where there is none."""
    known = set(Identity.objects.filter(login=login).values_list("realm", flat=True))
    owners: dict[Cluster, User] = {}
    for cluster in sorted(clusters, key=lambda each: known.isdisjoint({each.own_realm, each.effective_realm})):
        owners[cluster] = realms.identity_of(cluster, login, new_owner=next(iter(owners.values()), None)).user
    return owners
