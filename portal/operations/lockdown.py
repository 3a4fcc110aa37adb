"""After a theft: end all access, and whatever an intruder may have left for the portal to do."""

import logging
import threading
import time
from contextlib import suppress
from datetime import timedelta

from django.contrib.sessions.models import Session
from django.db import Error as DatabaseError
from django.db import connection as database
from django.db.models import F, Q
from django.utils import timezone

from accounts import audit
from accounts.models import ApiToken, AuditEntry
from clusters import access
from clusters.access.calls import Need
from clusters.auth import credentials
from clusters.models import Identity, Registration
from clusters.models.registration import NO_PASSWORD
from clusters.problems import ClusterProblem
from filebrowser.changes import operations
from filebrowser.models import Operation
from jobs import kinds, lifecycle
from jobs.models import Job, Subscription
from jobs.polling import polls
from jobs.states import ACTIVE, UNSENT, State
from terminals import holder

SECONDS_BETWEEN_LOOKS = 2
LOOKS_BACK = timedelta(hours=1)

logger = logging.getLogger(__name__)


def revoke_everything() -> list[Registration]:
    """Returns the registrations whose line is still in authorized_keys."""
    _shut_out("begun")
    _end_interactive_jobs()
    holding = Registration.objects.filter(Q(is_active=True) | ~Q(key_secret="")).select_related("cluster")
    unreached = [each for each in holding if not credentials.discard_credential(each)]
    # Reaching every cluster takes a while, in which a request may have been under way, or a stored key used.
    _shut_out("done")
    return unreached


def obey() -> None:
    """From now on, this process closes its SSH connections whenever another revokes everything."""
    threading.Thread(target=_watch, name="lockdown", daemon=True).start()


def _shut_out(stage: str) -> None:
    Session.objects.all().delete()
    ApiToken.objects.all().delete()
    Identity.objects.update(**NO_PASSWORD)
    Subscription.objects.exclude(address="").update(unconfirmed_address=F("address"), address="")
    Job.objects.exclude(continuations=0).update(continuations=0)
    active = Job.objects.filter(state__in=ACTIVE)
    for job in active.filter(state__in=UNSENT) | active.filter(kind__in=[*kinds.WITH_A_TERMINAL, kinds.WEB.code]):
        _cancel(job)
    for operation in Operation.objects.filter(state__in=Operation.ACTIVE):
        operations.cancel(operation)
    for pk, text in Registration.objects.exclude(setup_lines="").values_list("pk", "setup_lines"):
        # As comments, so that their user can read them over and put back their own.
        lines = (line if line.startswith("#") or not line else f"# {line}" for line in text.splitlines())
        Registration.objects.filter(pk=pk).update(setup_lines="\n".join(lines))
    audit.record("all_revoked", stage=stage)


def _cancel(job: Job) -> None:
    if job.row().filter(cancel_requested_at=None).update(cancel_requested_at=timezone.now()):
        lifecycle.record(job, "all_revoked")
    if not job.attempt_number:  # Otherwise the scheduler may have it, and only a worker can find that out.
        lifecycle.move(job, State.CANCELLED, cause="all_revoked")


def _end_interactive_jobs() -> None:
    """While there is still a credential to do it with."""
    jobs = list(Job.objects.filter(kind__in=[*kinds.WITH_A_TERMINAL, kinds.WEB.code], state__in=ACTIVE))
    for job in jobs:
        with suppress(ClusterProblem), access.connect(job.registration, to_leave=True) as connection:
            holder.hang_up(connection, job)
    for registration in {job.registration for job in jobs}:
        with suppress(ClusterProblem):
            polls.poll(registration, need=Need.EMERGENCY)


def _watch() -> None:
    obeyed: set[int] | None = None
    while True:
        try:
            recent = AuditEntry.objects.filter(action="all_revoked", at__gt=timezone.now() - LOOKS_BACK)
            orders = set(recent.values_list("pk", flat=True))
        except DatabaseError as error:
            logger.warning("Could not look for revocations: %s", error)
        else:
            if obeyed is not None and orders - obeyed:
                access.pool.close()
            obeyed = orders
        database.close_if_unusable_or_obsolete()
        time.sleep(SECONDS_BETWEEN_LOOKS)
