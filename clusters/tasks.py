from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from clusters import credentials
from clusters.models import KeyStatus, Registration


@shared_task
def renew_keys(user_id: int) -> None:
    """After a sign-in, on the user's other clusters too."""
    due = timezone.now() + credentials.KEY_LIFETIME - timedelta(days=1)
    keys = Registration.objects.active().filter(user_id=user_id, key_status=KeyStatus.WORKING, key_expires_at__lt=due)
    for registration in keys:
        credentials.renew_key(registration)
