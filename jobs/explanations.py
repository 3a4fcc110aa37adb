"""One sentence on why a job is in its state, and a line for each event."""

import re
import signal
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from clusters import problems
from clusters.problems import ClusterProblem
from clusters.schedulers import waiting
from clusters.transport.paths import RemotePath
from common.units import format_duration
from filebrowser.problems import FileProblem
from jobs.models import Event, Job, Worker
from jobs.planning import findings
from jobs.states import SCHEDULED, UNSENT, State

NOTICEABLE = timedelta(seconds=10)
COMMAND_PREFIX = re.compile(r"^(sbatch|qsub|oarsub): (error: )?(Batch job submission failed: )?")
BY_CAUSE = {
    "abandoned": gettext_lazy("An administrator told the portal to stop following it."),
    "all_revoked": gettext_lazy("Cancelled, because an administrator revoked all access to the portal."),
    "by_user": gettext_lazy("You cancelled it."),
    "dependency_failed": gettext_lazy("Cancelled, because a job that had to complete first did not (%(detail)s)."),
    "folder_gone": gettext_lazy("Its folder went missing while it was being submitted."),
    "never_accepted": gettext_lazy("The scheduler did not take it, though asked five times: %(detail)s"),
    "never_started": gettext_lazy(
        "It failed before its script could start; check that the compute nodes can see and write to %(directory)s."
    ),
    "no_folder_to_share": gettext_lazy(
        "Cancelled, because the job whose folder it was to use (%(detail)s) never got one."
    ),
    "refused": gettext_lazy("The scheduler refused it: %(detail)s"),
    "replaced": gettext_lazy("It has made way for a new job, which waits for what is being run again before it."),
    "shell_ended": gettext_lazy("It ended when its shell did."),
    "stopped_waiting": gettext_lazy("It was stopped while it waited for a node."),
    "terminal_lost": gettext_lazy(
        "It was ended because the portal was restarted, or lost its connection to the cluster."
    ),
    "unattended": gettext_lazy("It was ended because its terminal was closed, so as not to use up your allocation."),
    "unclear": gettext_lazy(
        "The scheduler's reply was unclear, so the portal is looking for the job before it tries again."
    ),
    "upload_lost": gettext_lazy("The uploaded file %(detail)s is no longer on the portal; upload it again."),
    "user_disabled": gettext_lazy("Cancelled, because your account was disabled before it could be submitted."),
    "waits_for_job": gettext_lazy("It waits for the job %(detail)s."),
}
OF_A_SESSION = {
    "not_installed": gettext_lazy("It did not start, because its program is not installed."),
    "bad_environment": gettext_lazy("It did not start, because its modules or its environment could not be loaded."),
    "bad_folder": gettext_lazy("It did not start, because its folder does not exist or cannot be entered."),
    "home_full": gettext_lazy("It did not start, because your home folder is full. Free some space there."),
    "no_isolation": gettext_lazy(
        "It was not started, because other users of the node could have used it. Its program listens on a TCP port, "
        "and this cluster allows no network namespace to keep that private. Tell an administrator."
    ),
    "no_port": gettext_lazy("It did not start, because the node had no port to give it."),
    "no_python": gettext_lazy("It did not start, because the node has no Python 3.6 or later. Tell an administrator."),
    "no_openssl": gettext_lazy("It did not start, because openssl made no key on the node. Tell an administrator."),
    "never_listened": gettext_lazy("It was stopped, because its program had opened no port after 10 minutes."),
    "ended_early": gettext_lazy("Its program ended before it had opened its port. Its log may say why."),
    "idle": gettext_lazy("It was ended because it was idle, so as not to use up your allocation."),
}
BY_STATE = {
    State.STAGING: gettext_lazy("Its files are being put on the cluster."),
    State.SUBMITTING: gettext_lazy("It is being handed to the scheduler."),
    State.QUEUED: gettext_lazy("It waits in the queue %(queue)s."),
    State.HELD: gettext_lazy("It is held, and will not start until it is released."),
    State.RUNNING: gettext_lazy("It is running."),
    State.COMPLETED: gettext_lazy("Completed with exit code 0."),
    State.FAILED: gettext_lazy("It failed, and left no exit code."),
    State.TIMEOUT: gettext_lazy("It was stopped at its time limit of %(walltime)s."),
    State.CANCELLED: gettext_lazy("It was cancelled outside the portal."),
    State.UNKNOWN: gettext_lazy("It left the queue without a trace of how it ended; its node may have failed."),
}
EVENTS = {
    "all_revoked": gettext_lazy("An administrator revoked all access to the portal"),
    "cancel_requested": gettext_lazy("You asked to cancel it"),
    "hold_requested": gettext_lazy("You asked to hold it"),
    "release_requested": gettext_lazy("You released it"),
    "unattended": gettext_lazy("Its terminal was closed"),
    "shell_ended": gettext_lazy("Its shell ended"),
    "shell_killed": gettext_lazy("The scheduler killed its shell"),
    "terminal_lost": gettext_lazy("Its terminal was lost"),
    "not_continued": gettext_lazy("It could not be continued; “Continue” says why"),
    "replaced": gettext_lazy("A new job has taken its place"),
    "seen": gettext_lazy("First seen by the portal"),
    "sent_again": gettext_lazy("Sent again, since the first try never reached the queue"),
}


@dataclass(frozen=True)
class Waiting:
    code: str
    message: str
    will_start: bool  # Without anyone's acting.
    reason: str  # In the scheduler's words.


def explain(job: Job) -> str:
    if (job.is_active or job.behaviour.has_terminal) and (problem := problem_of(job)):
        return " ".join([problem.message, *_pending_cancel(job)])
    if delay := _delay(job):
        return " ".join([delay, *_pending_cancel(job)])
    if job.is_active and job.cancel_requested_at:
        return _("It is being cancelled.")
    if job.missing_since:
        return _("It has left the queue, and the portal is finding out how it ended.")
    if job.cause == "staging_failed":
        path, _newline, said = job.detail.partition("\n")
        return _("Its files could not be staged: %s") % FileProblem(RemotePath.from_ref(path), said).message
    values = {
        "detail": _on_one_line(job.detail) or "—",
        "directory": job.directory.display if job.directory else "",
        "queue": job.queue_name,
        "walltime": format_duration(job.request.get("walltime_seconds", 0)),
    }
    if job.cause == "refused" and (over := findings.over_limit(job.adapter, job.adapter.limit_in(job.detail))):
        values["detail"] = findings.over_sentence(over)
    elif job.cause == "refused" and "account" in job.detail.lower() and job.registration.accounts:
        values["detail"] += " " + _("(your accounts: %s)") % ", ".join(job.registration.accounts)
    if job.cause in OF_A_SESSION:
        return str(OF_A_SESSION[job.cause])
    if job.cause in BY_CAUSE:
        return BY_CAUSE[job.cause] % values
    if (wait := why_waiting(job)) and job.state != State.RUNNING:
        return wait.message
    if not job.behaviour.has_wrapper and job.state == State.UNKNOWN:
        return _("It has left the queue, and the scheduler keeps no record of how it ended.")
    text = _of_array(job) or _of_kill(job) or _of_exit_code(job) or BY_STATE[State(job.state)] % values
    return " ".join([text, _("The scheduler says: %(detail)s") % values]) if job.detail and not wait else text


def why_waiting(job: Job) -> Waiting | None:
    """For a running array, why its other tasks wait."""
    has_waiting_part = not {State.QUEUED, State.HELD}.isdisjoint([job.state, *(job.task_counts or ())])
    wait = job.adapter.why_waiting(job.detail) if has_waiting_part and job.detail and not job.missing_since else None
    if wait is None:
        return None
    return Waiting(wait.code, _(waiting.SENTENCES[wait.code]) % wait.values, wait.code not in waiting.NEVER, job.detail)


def expected_start(job: Job) -> datetime | None:
    is_ahead = job.state == State.QUEUED and job.expected_start and job.expected_start > timezone.now()
    return job.expected_start if is_ahead else None


def problem_of(job: Job) -> ClusterProblem | None:
    """Why the portal cannot move or see the job for now."""
    if job.state in SCHEDULED:
        return ClusterProblem.noted_on(getattr(job.registration, "watch", None), job.cluster)
    return ClusterProblem(job.cluster, job.cause, job.detail) if job.cause in problems.SENTENCES else None


def event_label(event: Event) -> str:
    return str(State(event.code).label if event.code in State.values else EVENTS[event.code])


def _pending_cancel(job: Job) -> list[str]:
    is_pending = job.is_active and job.cancel_requested_at
    return [_("Your cancel has not reached the scheduler yet, and is sent as soon as it can be.")] if is_pending else []


def _delay(job: Job) -> str | None:
    """What a job has been waiting for, when nothing has failed yet that would say."""
    now, watch = timezone.now(), getattr(job.registration, "watch", None) if job.state in SCHEDULED else None
    is_with_a_worker = job.state in UNSENT and job.behaviour.is_sent_by_a_worker
    work = watch if watch and watch.is_behind else job if is_with_a_worker else None
    if work is None or work.next_action_at is None or now - work.next_action_at < NOTICEABLE:
        return None
    values = {"cluster": job.cluster, "time": format_duration(int((now - work.next_action_at).total_seconds()))}
    if work.leased_until and work.leased_until > now:
        if job.state == State.STAGING:
            return _("The portal has been waiting %(time)s for %(cluster)s to answer and take its files.") % values
        return _("The portal has been waiting %(time)s for %(cluster)s to answer.") % values
    if Worker.objects.filter(seen_at__gt=now - Worker.SILENT_AFTER / 2).exists():
        return _("It has been waiting %(time)s for its turn, as the portal is busy with other jobs.") % values
    message = _("It has been waiting %(time)s for the portal's workers, which do not answer. It goes on when they do.")
    return message % values


def _on_one_line(said: str) -> str:
    lines = (COMMAND_PREFIX.sub("", line.strip()) for line in said.splitlines())
    *first, last = [line for line in lines if line] or [""]
    return " ".join([*(line if line[-1] in ".!?:" else f"{line};" for line in first), last])


def _of_array(job: Job) -> str | None:
    counts = job.task_counts or {}
    count = counts.get(job.state, 0)
    sentences = {
        State.RUNNING: ngettext(
            "%(count)s of %(total)s tasks is running.", "%(count)s of %(total)s tasks are running.", count
        ),
        State.COMPLETED: ngettext("Its one task completed.", "All %(total)s tasks completed.", count),
        State.FAILED: _("%(count)s of %(total)s tasks failed."),
        State.TIMEOUT: _("%(count)s of %(total)s tasks reached the time limit."),
    }
    sentence = sentences.get(State(job.state))
    return sentence % {"count": count, "total": sum(counts.values())} if counts and sentence else None


def _of_kill(job: Job) -> str | None:
    if job.state != State.FAILED or not job.adapter.was_killed(job.detail):
        return None
    sentence = _("It was killed, and %s does not say by whom. It may have been deleted outside the portal.")
    return sentence % job.adapter.title


def _of_exit_code(job: Job) -> str | None:
    code = job.exit_code
    if job.state != State.FAILED or not code:
        return None
    if code == job.options.unfinished_code:
        return _("It stopped with exit code %s, which says that it has more to do.") % code
    if code - 128 in set(signal.Signals):
        sentence = _("Failed with exit code %(code)s, which usually means that it was ended by %(signal)s.")
        return sentence % {"code": code, "signal": signal.Signals(code - 128).name}
    if code == 127:
        return _("Failed with exit code 127, which usually means that a command was not found.")
    return _("Failed with exit code %s.") % code
