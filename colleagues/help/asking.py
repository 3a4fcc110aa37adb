from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.models import User
from colleagues.help import mail
from colleagues.help.drafts import Draft
from colleagues.models import HelpRequest
from common.problems import TooMany

MAX_MESSAGE = 5000
MOST_AN_HOUR, HOUR = 5, timedelta(hours=1)


def send(user: User, draft: Draft, message: str, leave_out: Collection[str]) -> HelpRequest:
    """A draft that is sent twice is one request. Raises Problem."""
    now = timezone.now()
    with transaction.atomic():
        User.objects.select_for_update().get(pk=user.pk)  # So that requests at the same moment are counted in turn.
        if repeat := user.help_requests.filter(pk=draft.id).first():
            return repeat
        recent = list(user.help_requests.filter(created_at__gt=now - HOUR).values_list("created_at", flat=True))
        if len(recent) >= MOST_AN_HOUR:
            wait = int((min(recent) + HOUR - now).total_seconds()) + 1
            raise TooMany(_("You can ask for help %d times an hour. Try again later.") % MOST_AN_HOUR, wait)
        request = user.help_requests.create(
            pk=draft.id,
            job_id=draft.job,
            title=draft.title,
            message=message,
            parts={name: text for name, text in draft.parts.items() if name not in leave_out},
            mail_to=draft.mail_to,
            reply_to=draft.reply_to,
            next_action_at=now if draft.mail_to else None,
        )
        audit.record("help_asked", user, request=draft.id, job=draft.job)
        if draft.mail_to:
            mail.wake_sender()
    return request


def withdraw(requests: QuerySet[HelpRequest]) -> None:
    """What was sent is erased. The row stays, since it counts against the limit."""
    with transaction.atomic():
        for pk in requests.exclude(state=HelpRequest.State.WITHDRAWN).values_list("pk", flat=True):
            audit.record("help_withdrawn", request=str(pk))
        requests.update(state=HelpRequest.State.WITHDRAWN, message="", parts={}, reply_to="", next_action_at=None)
