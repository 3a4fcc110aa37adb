"""What a gateway does every few seconds for all its open pages at once, in place of their own requests."""

import threading
import time
from datetime import timedelta
from functools import cache
from itertools import count

from django.db import Error as DatabaseError
from django.db import connection as database
from django.db.models import F, Q
from django.utils import timezone

from jobs import news
from jobs.models import Job, Watch

SECONDS_BETWEEN, ROUNDS_BETWEEN_WARNINGS = 10, 6
LATE = timedelta(seconds=15)


@cache
def start() -> None:
    threading.Thread(target=_repeat, name="rounds", daemon=True).start()


def make_round(number: int = 0) -> None:
    users, now = list(news.pages_by_user()), timezone.now()
    if not users:
        return
    watches = Watch.objects.filter(registration__user__in=users)
    watches.filter(is_surveyed=False, problem="", next_action_at__gt=now).update(next_action_at=now, viewed_at=now)
    # No worker tells that it is missing or stuck, and these pages have to say so.
    is_held_back = Q(news_at__gt=F("checked_at"), news_at__lt=now - Watch.OVERDUE_AFTER)
    is_stale = Q(is_surveyed=False, next_action_at__isnull=False, problem="", checked_at__lt=now - Watch.STALE_AFTER)
    late = {
        *watches.filter(Q(next_action_at__lt=now - LATE) | is_held_back | is_stale).values_list(
            "registration__user", flat=True
        ),
        *Job.objects.filter(user__in=users, next_action_at__lt=now - LATE).order_by().values_list("user", flat=True),
    }
    # Not in each round: a portal that is late because it is busy would make itself busier.
    news.deliver((user_id, news.ALL_JOBS) for user_id in late if (user_id + number) % ROUNDS_BETWEEN_WARNINGS == 0)


def _repeat() -> None:
    for number in count():
        time.sleep(SECONDS_BETWEEN)
        try:
            make_round(number)
        except DatabaseError:  # Pages then ask by themselves, and are told.
            news.deliver((user_id, news.ALL_JOBS) for user_id in news.pages_by_user())
        finally:
            database.close()
