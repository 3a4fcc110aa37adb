"""API tokens. Only their digests are stored."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.authentication import TokenScheme
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from accounts import audit
from accounts.models import ApiToken, User
from common.problems import Problem

LAST_USE_PRECISION = timedelta(minutes=5)


def issue(user: User, name: str) -> tuple[str, ApiToken]:
    """Raises Problem."""
    if user.is_from_provider:
        raise Problem("no_tokens", _("An administrator who uses single sign-on cannot have API tokens."), 403)
    secret = f"hpcp_{secrets.token_urlsafe(32)}"
    expires_at = timezone.now() + timedelta(days=settings.TOKEN_DAYS)
    audit.record("token_created", user, name=name)
    return secret, ApiToken.objects.create(user=user, name=name, digest=_digest(secret), expires_at=expires_at)


def revoke(token: ApiToken) -> None:
    token.delete()
    audit.record("token_revoked", name=token.name, created=token.created_at.isoformat())


def is_of(user: User, secret: str) -> bool:
    return user.tokens.filter(digest=_digest(secret)).exists()


def delete_expired() -> None:
    ApiToken.objects.filter(expires_at__lt=timezone.now()).delete()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        now = timezone.now()
        valid = ApiToken.objects.filter(digest=_digest(key), expires_at__gt=now, user__is_active=True)
        token = valid.select_related("user").first()
        if token is None:
            raise AuthenticationFailed(_("This token is unknown, expired or revoked."))
        if token.last_used_at is None or now - token.last_used_at > LAST_USE_PRECISION:
            ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
        return token.user, token


class BearerScheme(TokenScheme):  # type: ignore[no-untyped-call]
    target_class = "accounts.tokens.BearerAuthentication"
    name = "bearer"
    priority = 1
