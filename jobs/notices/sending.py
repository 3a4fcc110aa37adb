import logging
import smtplib
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.template.loader import render_to_string
from django.utils import timezone, translation

from jobs.diagnosis import remedies
from jobs.models import Notice, Subscription
from jobs.states import State
from jobs.use import alerts

GIVE_UP_AFTER = timedelta(days=1)
MIN_PAUSE = timedelta(seconds=30)
OF_A_SESSION: dict[str, Any] = {
    Notice.Occasion.READY: translation.gettext_lazy("%s is ready"),
    Notice.Occasion.ENDING: translation.gettext_lazy("%s is about to reach its time limit"),
    Notice.Occasion.IDLE: translation.gettext_lazy("%s is idle, and is about to be ended"),
}
ALERTS = (Notice.Occasion.IDLE_CPUS, Notice.Occasion.IDLE_GPUS, Notice.Occasion.MEMORY)

logger = logging.getLogger(__name__)


def send(notice: Notice) -> timedelta | None:
    """Returns when to try again, if the mail server did not take it."""
    subscription = (
        Subscription.objects.filter(user=notice.job.user_id, user__is_active=True).exclude(address="").first()
    )
    if subscription is None or (notice.occasion in OF_A_SESSION and not notice.job.is_active):
        return None
    if (notice.occasion in ALERTS and not _alert(notice)) or _is_a_mere_handover(notice):
        return None
    try:
        with translation.override(subscription.user.language or subscription.language or settings.LANGUAGE_CODE):
            _message(notice, subscription).send()
    except OSError as error:  # smtplib's errors too.
        logger.warning("An e-mail about job %s was not sent: %s", notice.job_id, error)
        age = timezone.now() - notice.created_at
        codes = (
            [code for code, _words in error.recipients.values()]
            if isinstance(error, smtplib.SMTPRecipientsRefused)
            else []
        )
        return None if age > GIVE_UP_AFTER or any(code >= 500 for code in codes) else max(MIN_PAUSE, age / 4)
    return None


def _is_a_mere_handover(notice: Notice) -> bool:
    """Its user has asked for it, and would take "Failed" or "Cancelled" for bad news."""
    job = notice.job
    goes_on = job.cause == "replaced" or (
        job.state == State.FAILED and job.options.is_unfinished(job.state, job.exit_code) and job.continuation
    )
    return notice.occasion == Notice.Occasion.END and bool(goes_on)


def _alert(notice: Notice) -> dict[str, Any] | None:
    return next((each for each in notice.job.alerts if each["code"] == notice.occasion), None)


def _message(notice: Notice, subscription: Subscription) -> EmailMessage:
    job, is_start = notice.job, notice.occasion == Notice.Occasion.START
    context = {"job": job, "portal": subscription.portal_url}
    if notice.occasion == Notice.Occasion.RECONNECT:
        subject = translation.gettext("Reconnect %s to follow your jobs") % job.cluster
        body = render_to_string("notices/reconnect.txt", context)
    elif notice.occasion in OF_A_SESSION:
        subject = OF_A_SESSION[notice.occasion] % job.name
        body = render_to_string("notices/session.txt", context | {"subject": subject, "occasion": notice.occasion})
    elif alert := _alert(notice):
        subject = translation.gettext("%s needs a look") % job.name
        body = render_to_string("notices/job.txt", context | {"alert": alerts.sentence(alert)})
    else:
        state = translation.gettext("Started") if is_start else State(job.state).label
        values = {"state": state, "name": job.name, "id": job.scheduler_id or job.cluster}
        subject = translation.gettext("%(state)s: %(name)s (%(id)s)") % values
        body = render_to_string("notices/job.txt", context | {"is_start": is_start, "diagnosis": remedies.of_job(job)})
    headers = {"Auto-Submitted": "auto-generated"}
    return EmailMessage(" ".join(subject.split()), body, to=[subscription.address], headers=headers)
