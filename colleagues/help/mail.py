import logging
from datetime import timedelta

from celery import current_app
from django.conf import settings
from django.core.mail import EmailMessage
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from colleagues.help import drafts
from colleagues.models import HelpRequest
from common.background import wake

MIN_PAUSE, MAX_PAUSE = timedelta(seconds=30), timedelta(hours=1)

logger = logging.getLogger(__name__)


def wake_sender() -> None:
    wake(current_app.signature("colleagues.tasks.mail_requests"))


def send(request: HelpRequest) -> timedelta | None:
    """Returns when to try again, which goes on for as long as the request is open."""
    if request.state != HelpRequest.State.OPEN or request.mailed_at:
        return None
    with translation.override(settings.LANGUAGE_CODE):
        sections = [f"== {part['title']} ==\n{part['text']}" for part in drafts.titled(request.parts)]
        subject = _("Help with %s") % request.title
    body = "\n\n".join([request.message, *sections])
    try:
        EmailMessage(subject, body, to=[request.mail_to], reply_to=list(filter(None, [request.reply_to]))).send()
    except OSError as error:  # smtplib's errors too.
        logger.warning("The request for help %s was not e-mailed: %s", request.pk, error)
        return min(MAX_PAUSE, max(MIN_PAUSE, (timezone.now() - request.created_at) / 4))
    HelpRequest.objects.filter(pk=request.pk).update(mailed_at=timezone.now())
    return None
