"""The life of a job, as one table."""

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _


class State(TextChoices):
    STAGING = "staging", _("Staging")
    SUBMITTING = "submitting", _("Submitting")
    QUEUED = "queued", _("Queued")
    HELD = "held", _("Held")
    RUNNING = "running", _("Running")
    COMPLETED = "completed", _("Completed")
    FAILED = "failed", _("Failed")
    TIMEOUT = "timeout", _("Timed out")
    CANCELLED = "cancelled", _("Cancelled")
    UNKNOWN = "unknown", _("Unknown")


UNSENT = (State.STAGING, State.SUBMITTING)
SCHEDULED = (State.QUEUED, State.HELD, State.RUNNING)
ACTIVE = (*UNSENT, *SCHEDULED)
ENDED = (State.COMPLETED, State.FAILED, State.TIMEOUT, State.CANCELLED, State.UNKNOWN)
BADLY_ENDED = (State.FAILED, State.TIMEOUT, State.UNKNOWN)

NEXT: dict[str, set[State]] = {
    State.STAGING: {State.SUBMITTING, State.FAILED, State.CANCELLED},
    State.SUBMITTING: {State.QUEUED, State.HELD, State.FAILED, State.CANCELLED, State.UNKNOWN},
    State.QUEUED: {State.HELD, State.RUNNING, *ENDED},  # A short job starts and ends between two polls.
    State.HELD: {State.QUEUED, State.RUNNING, *ENDED},
    State.RUNNING: {State.QUEUED, State.HELD, *ENDED},  # A scheduler may requeue it.
}
