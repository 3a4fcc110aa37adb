"""Caps on failed sign-ins.

All of the portal's logins come from one address, so a few failures could get it banned, or a user's cluster account
locked. Attempts under way count too, or a burst would get through before its first failure was known.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from accounts import audit
from accounts.models import SignInAttempt
from accounts.problems import TooMany

ACCOUNT_WINDOW = timedelta(minutes=15)  # pam_faillock's default.
HOST_WINDOW = timedelta(minutes=10)  # fail2ban's default.
LONGEST_ATTEMPT = timedelta(seconds=90)
PATIENCE_SECONDS = 20
KNOWN_BROWSER_COOKIE = "hpcportal_known"
CAUSES = {
    "account": _("Too many sign-ins to this account have failed, and more could get it locked."),
    "address": _("Too many sign-ins from your address have failed."),
    "host": _("Too many sign-ins to this cluster have failed, and more could get the portal banned from it."),
}


class Throttled(TooMany):
    def __init__(self, cause: str, seconds: int) -> None:
        minutes = -(-seconds // 60)
        wait = ngettext("Try again in %d minute.", "Try again in %d minutes.", minutes) % minutes
        super().__init__(f"{CAUSES[cause]} {wait}", seconds)


@dataclass(frozen=True)
class Visitor:
    address: str
    is_known: bool = False

    @classmethod
    def of(cls, request: HttpRequest) -> "Visitor":
        is_known = request.get_signed_cookie(KNOWN_BROWSER_COOKIE, default=None) is not None
        return cls(request.META.get("REMOTE_ADDR", ""), is_known)


def remember_browser(response: HttpResponse) -> None:
    secure = settings.SESSION_COOKIE_SECURE
    response.set_signed_cookie(KNOWN_BROWSER_COOKIE, "1", max_age=365 * 86400, httponly=True, secure=secure)


@contextmanager
def attempt(account: str, visitor: Visitor, host: str = "", *, shown_as: str = "") -> Iterator[SignInAttempt]:
    """Raises Throttled. Set `has_failed` on the attempt if the credential was wrong.

    People type passwords into the login box, so a name is kept only as a digest. `shown_as` is for one that is known.
    """
    digest = salted_hmac("sign-in", account.lower(), algorithm="sha256").hexdigest()
    row = SignInAttempt.objects.create(account=digest, address=visitor.address, host=host)
    try:
        _wait_for_turn(row, visitor)
        yield row
        if not row.has_failed:  # As with pam_faillock, a success clears the account's count.
            SignInAttempt.objects.filter(account=row.account, has_failed=True).update(account="")
    finally:
        if row.has_failed:
            row.save()
            audit.record("sign_in_failed", account=shown_as, host=host)
        else:
            row.delete()


def forget_old_attempts() -> None:
    SignInAttempt.objects.filter(started_at__lt=timezone.now() - ACCOUNT_WINDOW).delete()


def _wait_for_turn(row: SignInAttempt, visitor: Visitor) -> None:
    host_cap = settings.SIGNIN_CLUSTER_CAP if row.host else 0
    caps = {
        "account": (settings.SIGNIN_ACCOUNT_CAP if row.host else settings.SIGNIN_ADDRESS_CAP, ACCOUNT_WINDOW),
        "address": (settings.SIGNIN_ADDRESS_CAP, ACCOUNT_WINDOW),
        # A third is kept for browsers that have signed in before, so that strangers cannot shut everyone out.
        "host": (host_cap if visitor.is_known else host_cap - host_cap // 3, HOST_WINDOW),
    }
    deadline = time.monotonic() + PATIENCE_SECONDS
    for cause, (cap, window) in caps.items():
        while cap and _is_crowded(row, cause, cap, window):
            if time.monotonic() > deadline:
                raise Throttled(cause, PATIENCE_SECONDS)
            time.sleep(0.1)


def _is_crowded(row: SignInAttempt, cause: str, cap: int, window: timedelta) -> bool:
    now = timezone.now()
    failed = Q(has_failed=True, started_at__gt=now - window)
    under_way = Q(has_failed=False, started_at__gt=now - LONGEST_ATTEMPT, pk__lt=row.pk)
    others = list(SignInAttempt.objects.filter(failed | under_way, **{cause: getattr(row, cause)}))
    failures = sorted(other.started_at for other in others if other.has_failed)
    if len(failures) >= cap:
        raise Throttled(cause, int((failures[-cap] + window - now).total_seconds()) + 1)
    return len(others) >= cap
