"""Caps on failed sign-ins, and the line of those who wait.

All of the portal's logins come from one address, so a few failures could get it banned, or a user's cluster account
locked. The last part of each cap is kept for sources that have not failed, so that a stranger cannot use it up.
Attempts under way count too, or a burst would get through before its first failure was known.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from accounts import audit
from accounts.models import PlaceInLine, SignInAttempt
from accounts.visitors import Visitor, digest_of
from common.database import give_back
from common.problems import TooMany

__all__ = ["Throttled", "Visitor", "attempt", "forget_logins_under_way", "forget_old_attempts"]

ACCOUNT_WINDOW = timedelta(minutes=15)  # pam_faillock's default.
HOST_WINDOW = timedelta(minutes=10)  # fail2ban's default.
MEMORY = timedelta(days=1)  # Of a source's failure.
MOST_DOUBLINGS = 7  # Of HOST_WINDOW: nearly a day.
LONGEST_ATTEMPT = timedelta(seconds=200)  # A cluster's questions may keep one open for three minutes.
# Others wait for someone in line from just before their turn until a little after. Their place is kept for longer.
TURN_OPENS, TURN_LASTS, PLACE_LASTS = timedelta(seconds=5), timedelta(seconds=20), timedelta(minutes=10)
MOMENT = timedelta(seconds=2)
PATIENCE_SECONDS = 20
POSTGRESQL_LOCK = 0x7369676E
CAUSES = {
    "account": _("Too many sign-ins to this account have failed, and more could get it locked."),
    "address": _("Too many sign-ins from your address have failed."),
    "host": _("Too many sign-ins to this cluster have failed, and more could get the portal banned from it."),
    "line": _("Other sign-ins are ahead of yours."),
}
# Attempts under way end in a moment, so a few threads may wait for them. Nobody waits here for a failure to lapse.
_waiting_threads = threading.Semaphore(max(1, settings.WEB_THREADS // 4))


class Rank(IntEnum):
    OWNER = 0  # A browser that has signed in to the account before. Its own failures move it down, one rank each.
    CLEAN = 1
    FAILED_ONCE = 2
    FAILED_OFTEN = 3


class Throttled(TooMany):
    def __init__(self, cause: str, seconds: int) -> None:
        minutes = -(-seconds // 60)
        if seconds < 60:
            wait = ngettext("Try again in %d second.", "Try again in %d seconds.", seconds) % seconds
        else:
            wait = ngettext("Try again in %d minute.", "Try again in %d minutes.", minutes) % minutes
        super().__init__(f"{CAUSES[cause]} {wait}", seconds)
        self.cause = cause


@dataclass(frozen=True)
class _Cap:
    cause: str  # Also the column that its attempts share.
    limit: int
    window: timedelta
    attempts: Q


@dataclass(frozen=True)
class _Wait:
    cause: str
    duration: timedelta = MOMENT
    is_for_failures: bool = False


@contextmanager
def attempt(account: str, visitor: Visitor, host: str = "", *, shown_as: str = "") -> Iterator[SignInAttempt]:
    """Raises Throttled. Set `has_failed` on the attempt if the credential was wrong.

    `host` is empty for a local account. `shown_as` is the account's name for the audit trail, if it is a known one.
    """
    digest = digest_of(account)
    row = SignInAttempt(account=digest, address=visitor.source(digest), host=host)
    _wait_for_turn(row, visitor.owns(digest))
    try:
        yield row
        if not row.has_failed:
            failures = SignInAttempt.objects.filter(account=digest, has_failed=True)
            failures.filter(address=row.address).update(address="")  # They were its user's typing mistakes.
            # People share it, as behind a campus's NAT, and their mistakes must not add up over the day.
            lapsed = Q(has_failed=True, started_at__lte=timezone.now() - HOST_WINDOW)
            SignInAttempt.objects.filter(lapsed, address=row.address).update(address="")
            failures.update(account="")  # As with pam_faillock, a success clears the account's count.
    finally:
        if row.has_failed:
            row.save()
            audit.record("sign_in_failed", account=shown_as, host=host)
        else:
            row.delete()


def forget_logins_under_way() -> None:
    """When a gateway starts. Those that died with the last would keep out the users who now have to reconnect."""
    SignInAttempt.objects.filter(has_failed=False).exclude(host="").delete()


def forget_old_attempts() -> None:
    SignInAttempt.objects.filter(started_at__lt=timezone.now() - MEMORY).delete()
    PlaceInLine.objects.filter(due_at__lt=timezone.now() - PLACE_LASTS).delete()


def _wait_for_turn(row: SignInAttempt, is_owner: bool) -> None:
    wait = _start_or_join_line(row, is_owner)
    if wait and not wait.is_for_failures and _waiting_threads.acquire(blocking=False):
        deadline = time.monotonic() + PATIENCE_SECONDS
        try:
            while wait and not wait.is_for_failures and time.monotonic() < deadline:
                give_back()
                time.sleep(0.1)
                wait = _start_or_join_line(row, is_owner)
        finally:
            _waiting_threads.release()
    if wait:
        raise Throttled(wait.cause if wait.is_for_failures else "line", math.ceil(wait.duration.total_seconds()))


@transaction.atomic
def _start_or_join_line(row: SignInAttempt, is_owner: bool) -> _Wait | None:
    if connection.vendor == "postgresql":  # SQLite's transactions take turns by themselves.
        connection.cursor().execute("SELECT pg_advisory_xact_lock(%s)", [POSTGRESQL_LOCK])
    now, whose = timezone.now(), {"account": row.account, "address": row.address, "host": row.host}
    place = PlaceInLine.objects.filter(**whose).first() or PlaceInLine(**whose, joined_at=now)
    best = Rank.OWNER if is_owner else Rank.CLEAN
    own = _counted(Q(address=row.address), MEMORY, now)
    place.rank = min(best + own.filter(has_failed=True).count(), Rank.FAILED_OFTEN)
    # Those under way may yet fail, so they must not all start on the strength of a clean record.
    rank_at_worst = Rank(min(best + own.count(), Rank.FAILED_OFTEN))
    waits = [_wait_for(cap, place, now) for cap in _caps(row, Rank(place.rank), is_owner)]
    waits.append(_back_off(row, now))
    if rank_at_worst != place.rank and not any(waits):
        waits = [_Wait(cap.cause) for cap in _caps(row, rank_at_worst, is_owner) if _wait_for(cap, place, now)]
    if wait := max(filter(None, waits), key=lambda each: (each.is_for_failures, each.duration), default=None):
        place.cause, place.due_at = wait.cause, now + wait.duration
        place.save()
        return wait
    PlaceInLine.objects.filter(**whose).delete()
    row.started_at = now
    row.save()
    return None


def _caps(row: SignInAttempt, rank: Rank, is_owner: bool) -> list[_Cap]:
    of_source, of_account = Q(address=row.address), Q(account=row.account)
    if row.host:
        account_cap = _share(settings.SIGNIN_ACCOUNT_CAP, rank >= Rank.FAILED_ONCE)
    else:  # Nothing can lock a local account, so its cap only slows guessing.
        account_cap = settings.SIGNIN_ADDRESS_CAP * (1 if rank >= Rank.FAILED_ONCE else 2)
    caps = [
        _Cap("address", settings.SIGNIN_ADDRESS_CAP, ACCOUNT_WINDOW, of_source),
        _Cap("account", account_cap, ACCOUNT_WINDOW, of_account & of_source if is_owner else of_account),
        _Cap("host", _share(settings.SIGNIN_CLUSTER_CAP, rank) if row.host else 0, HOST_WINDOW, Q(host=row.host)),
    ]
    return [cap for cap in caps if cap.limit]


def _back_off(row: SignInAttempt, now: datetime) -> _Wait | None:
    """Once a source has used its share of a cluster's cap, each failure doubles its wait, so it cannot hold on."""
    share = _share(settings.SIGNIN_CLUSTER_CAP, Rank.FAILED_ONCE)
    own = _counted(Q(address=row.address, host=row.host, has_failed=True), MEMORY, now)
    failures = sorted(own.values_list("started_at", flat=True)) if row.host and share else []
    if not failures or len(failures) < share:
        return None
    ends_at = failures[-1] + HOST_WINDOW * 2 ** min(len(failures) - share, MOST_DOUBLINGS)
    return _Wait("address", ends_at - now, is_for_failures=True) if ends_at > now else None


def _share(cap: int, better_ranks: int) -> int:
    """What is left once a quarter is kept for each better rank."""
    return cap and max(1, cap - better_ranks * max(1, cap // 4))


def _counted(attempts: Q, window: timedelta, now: datetime) -> QuerySet[SignInAttempt]:
    failed = Q(has_failed=True, started_at__gt=now - window)
    return SignInAttempt.objects.filter(attempts, failed | Q(has_failed=False, started_at__gt=now - LONGEST_ATTEMPT))


def _wait_for(cap: _Cap, place: PlaceInLine, now: datetime) -> _Wait | None:
    attempts = list(_counted(cap.attempts, cap.window, now))
    failures = sorted(each.started_at for each in attempts if each.has_failed)
    if len(failures) >= cap.limit:
        return _Wait(cap.cause, failures[-cap.limit] + cap.window - now, is_for_failures=True)
    ahead = PlaceInLine.objects.filter(
        Q(rank__lt=place.rank) | Q(rank=place.rank, joined_at__lt=place.joined_at),
        cause=cap.cause,
        due_at__range=(now - TURN_LASTS, now + TURN_OPENS),
        **{cap.cause: getattr(place, cap.cause)},
    )
    # A source never waits for itself, or it could fill the line with places that it does not use.
    sources = ahead.exclude(address=place.address).values("address").distinct()
    return _Wait(cap.cause) if len(attempts) + sources.count() >= cap.limit else None
