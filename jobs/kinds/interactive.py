from __future__ import annotations

from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from jobs.kinds.base import Kind
from jobs.states import ENDED, State
from jobs.verdicts import Verdict, reaches_limit

if TYPE_CHECKING:
    from clusters.models import Cluster
    from jobs.models import Job

PATIENCE = timedelta(seconds=90)  # With a terminal that is silent.


class Interactive(Kind):
    """A shell on a node. jobs/interactive.py has its terminal's part."""

    code, form_route, first_state = "interactive", "submit-interactive", State.SUBMITTING
    has_terminal = True
    badge, tabs = _("interactive"), ("usage", "details")

    def first_url(self, job: Job) -> str:
        return reverse("job-terminal", args=[job.pk])

    def is_allowed_on(self, cluster: Cluster) -> bool:
        return cluster.allows_interactive_jobs

    def first_action_at(self) -> datetime:
        return timezone.now() + PATIENCE

    def is_untouched(self, job: Job) -> bool:
        return job.is_active and not job.attempt_number

    def judge(self, job: Job, verdict: Verdict | None) -> Verdict | None:
        """To a scheduler, a shell that was hung up on, or whose last command failed, is a job that failed."""
        if verdict and (verdict.state not in ENDED or verdict.state is State.TIMEOUT):
            return verdict
        events = dict(job.events.values_list("code", "at"))
        ended = (
            replace(verdict, exit_code=None) if verdict else Verdict(State.UNKNOWN, ended_at=events.get("shell_ended"))
        )
        if "cancel_requested" in events:
            return replace(ended, state=State.CANCELLED, cause="by_user", detail="")
        if "all_revoked" in events:
            return replace(ended, state=State.CANCELLED, cause="all_revoked", detail="")
        missing_for = timezone.now() - (job.missing_since or timezone.now())
        if "shell_killed" in events:
            return verdict
        if "shell_ended" in events:
            return _after_its_shell(job, verdict, ended, events["shell_ended"], missing_for)
        if cause := next((code for code in ("unattended", "terminal_lost") if code in events), None):
            return replace(ended, state=State.CANCELLED, cause=cause, detail="")
        # Its terminal is about to speak, or a new one will find out.
        return verdict if missing_for > 2 * PATIENCE else None


def _after_its_shell(
    job: Job, verdict: Verdict | None, ended: Verdict, exited_at: datetime, missing_for: timedelta
) -> Verdict | None:
    if not (started_at := ended.started_at or job.started_at):
        is_certain = verdict or missing_for.total_seconds() > job.adapter.accounting_lag_seconds
        return replace(ended, state=State.CANCELLED, cause="stopped_waiting") if is_certain else None
    if ended.detail or (ended.state is State.CANCELLED and not job.adapter.cancels_a_failed_shell):
        return verdict  # Such as for lack of memory, or by an administrator.
    if ended.state is not State.COMPLETED and reaches_limit(exited_at - started_at, job.request["walltime_seconds"]):
        return replace(ended, state=State.TIMEOUT)
    return replace(ended, state=State.COMPLETED, cause="shell_ended")
