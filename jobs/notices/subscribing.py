"""A user's address gets no news until they have shown that they can read its mail."""

import logging
from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.core.mail import send_mail
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from accounts import audit
from accounts.models import AuditEntry, User
from common.problems import Problem, TooMany
from jobs.models import Subscription

SALT = "confirm-address"
VALID_FOR = timedelta(days=2)
CONFIRMATIONS_A_DAY = 5

logger = logging.getLogger(__name__)


def is_available() -> bool:
    return "dummy" not in settings.EMAIL_BACKEND


def subscription_of(user: User) -> Subscription:
    return Subscription.objects.filter(user=user).first() or Subscription(user=user)


def change(request: HttpRequest, subscription: Subscription, address: str | None = None, **choices: bool) -> None:
    """A new address is sent a link. Until that is followed, the old one stays in use."""
    vars(subscription).update(choices)
    subscription.portal_url = request.build_absolute_uri("/").rstrip("/")
    subscription.language = translation.get_language() or ""
    if address in ("", subscription.address):
        subscription.address, subscription.unconfirmed_address = str(address), ""
    elif address:
        _send_link(subscription, address)
        subscription.unconfirmed_address = address
    subscription.save()


def confirm(user: User, token: str) -> Subscription:
    subscription = subscription_of(user)
    try:
        user_id, address = signing.loads(token, salt=SALT, max_age=VALID_FOR)
    except signing.BadSignature:
        user_id = address = None
    if user_id != user.pk or address not in (subscription.unconfirmed_address, subscription.address):
        raise Problem("bad_link", _("This link is too old, or is for another user or address. Ask for a new one."))
    if address == subscription.unconfirmed_address:
        subscription.address, subscription.unconfirmed_address = address, ""
        subscription.save()
    return subscription


def _send_link(subscription: Subscription, address: str) -> None:
    user = subscription.user
    if not is_available():
        raise Problem("no_mail", _("This portal sends no e-mail. An administrator can set PORTAL_EMAIL_URL."), 409)
    today = AuditEntry.objects.filter(username=user.username, at__gt=timezone.now() - timedelta(days=1))
    if today.filter(action=AuditEntry.Action.ADDRESS_GIVEN).count() >= CONFIRMATIONS_A_DAY:
        raise TooMany(_("You may ask for %d confirmation links a day.") % CONFIRMATIONS_A_DAY, 3600)
    token = signing.dumps([user.pk, address], salt=SALT)
    link = subscription.portal_url + reverse("confirm-address", query={"token": token})
    try:
        body = render_to_string("notices/confirm.txt", {"user": user, "link": link})
        send_mail(_("Confirm your address for news of your jobs"), body, None, [address])
    except OSError as error:
        logger.warning("A confirmation link was not sent: %s", error)
        raise Problem(
            "mail_failed", _("The mail server did not take the message. Check the address, or try later."), 503
        ) from error
    audit.record("address_given", user, address=address)
