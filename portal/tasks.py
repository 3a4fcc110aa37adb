from celery import shared_task
from django.core.management import call_command

from accounts import audit, throttle, tokens
from clusters.access import calls
from clusters.auth import credentials
from clusters.tasks import revoke_disabled, tend_keys
from common.background import wake
from filebrowser.changes import operations
from filebrowser.tasks import discard_lapsed_transfers
from jobs.inputs import uploads
from jobs.tasks import tally_ended_jobs
from webapps import visits


@shared_task
def tidy() -> None:
    credentials.forget_expired_passwords()
    uploads.delete_leftovers()
    operations.forget_old()
    calls.forget_old()
    wake(discard_lapsed_transfers.s())
    wake(tend_keys.s())
    wake(tally_ended_jobs.s())
    throttle.forget_old_attempts()
    tokens.delete_expired()
    visits.forget_old()
    audit.delete_old_entries()
    wake(revoke_disabled.s())
    call_command("clearsessions")
