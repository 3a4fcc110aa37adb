"""Since when a job's end is news to its user."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from accounts.models import User
from jobs.states import ACTIVE
from portal.models import LastLook

NEW_VISIT_AFTER = timedelta(minutes=30)
FIRST_LOOKS_BACK = timedelta(days=7)
MOST_AWAITED = 1000


def last(user: User) -> LastLook:
    now = timezone.now()
    return LastLook.objects.filter(user=user).first() or LastLook(user=user, at=now, since=now - FIRST_LOOKS_BACK)


def coming(user: User) -> LastLook:
    """As it would be if they looked now. Within one visit the news stays, however often the page is loaded."""
    look = last(user)
    if timezone.now() - look.at > NEW_VISIT_AFTER:
        look.since, look.awaited_since = look.at, look.awaited
    return look


def note(user: User, *, clears_news: bool = False) -> LastLook:
    look = coming(user)
    active = user.jobs.filter(registration__in=user.registrations.all(), state__in=ACTIVE)
    look.at, look.awaited = timezone.now(), [str(pk) for pk in active.values_list("pk", flat=True)[:MOST_AWAITED]]
    if clears_news:
        look.since, look.awaited_since = look.at, look.awaited
    changed = ["at", "awaited", "since", "awaited_since"]
    LastLook.objects.bulk_create([look], update_conflicts=True, unique_fields=["user"], update_fields=changed)
    return look


def is_news(look: LastLook) -> Q:
    """The portal may learn only after a look that a job had ended before it."""
    return Q(ended_at__gt=look.since) | Q(pk__in=look.awaited_since, ended_at__isnull=False)
