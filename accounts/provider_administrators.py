"""Administrators by the identity provider's group. Each has an account apart from the one that a cluster leads to."""

import re
from contextlib import suppress
from itertools import count

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from accounts import sessions
from accounts.models import ProviderAdministrator, User
from accounts.oidc import Person
from common.problems import Problem


def account_of(person: Person) -> User:
    """With the rights that the group gives today. Raises Problem."""
    if not _is_member(person):
        withdraw_if_no_member(person)
        raise Problem("not_an_administrator", _("You are not in the group of this portal's administrators."), 403)
    user = _find(person) or _create(person)
    if not user.is_active:
        raise Problem("disabled", _("An administrator has disabled your account on this portal."), 403)
    _set_rights(user, True)
    return user


def withdraw_if_no_member(person: Person) -> None:
    if not _is_member(person) and (user := _find(person)):
        _set_rights(user, False)
        sessions.end_all_of(user)


def _is_member(person: Person) -> bool:
    groups = person.claims.get(settings.OIDC_GROUPS_CLAIM)
    wanted = settings.OIDC_ADMIN_GROUP
    return bool(wanted) and wanted in (groups if isinstance(groups, list) else [groups])  # Some send a lone one bare.


def _find(person: Person) -> User | None:
    known = ProviderAdministrator.objects.filter(issuer=person.issuer, subject=person.subject).first()
    return known.user if known else None


def _create(person: Person) -> User:
    """The name is only a label. It never leads to an account that exists."""
    label = re.sub(r"[^\w.@-]", "", str(person.claims.get(settings.OIDC_LOGIN_CLAIM) or person.subject))[:100]
    names = (f"{label}+admin{number if number > 1 else ''}" for number in count(1))
    with suppress(IntegrityError), transaction.atomic():  # Another first sign-in may get there first.
        user = User.objects.create_user(next(name for name in names if not User.objects.filter(username=name).exists()))
        ProviderAdministrator.objects.create(user=user, issuer=person.issuer, subject=person.subject)
    return ProviderAdministrator.objects.get(issuer=person.issuer, subject=person.subject).user


def _set_rights(user: User, has_them: bool) -> None:
    user.is_staff = user.is_superuser = has_them
    user.save(update_fields=["is_staff", "is_superuser"])
