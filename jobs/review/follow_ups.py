"""Go on from a job that has ended: in the same folder, with the same script and request, and copying nothing."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from clusters.schedulers.request import Array, Request
from common.problems import Problem
from jobs import lifecycle, wakeups
from jobs.history import folders
from jobs.inputs import earlier_inputs
from jobs.models import Job, Task
from jobs.models.job import CONTINUE, RETRY
from jobs.planning import findings
from jobs.planning.submission import Submission
from jobs.states import UNSENT, State
from jobs.submitting import creation
from jobs.sweeps.sweep import Sweep

TASK_STATES = {CONTINUE: [State.TIMEOUT], RETRY: [State.FAILED, State.TIMEOUT, State.UNKNOWN, State.CANCELLED]}


def can_follow(job: Job, kind: str) -> bool:
    has_its_files = job.directory or (job.workdir and not job.inputs.exists())
    if job.is_active or not job.behaviour.can_go_on or not has_its_files or lifecycle.failed_predecessor(job):
        return False
    return _tasks(job, kind).exists() if job.is_array else kind == CONTINUE and not job.follow_ups.exists()


def follow(job: Job, kind: str, continuations: int | None = None, changes: Mapping[str, Any] | None = None) -> Job:
    """A job has one of each kind, however often it is asked for. `changes` are to its request. Raises Problem."""
    pk, changes = job.follow_up_id(kind), changes or {}
    if not Job.objects.filter(pk=pk).update(is_removed=False):
        _create(job, kind, continuations or 0, changes)
    follow_up = Job.objects.get(pk=pk)
    if not changes.items() <= follow_up.asked.items() or continuations not in (None, follow_up.continuations_asked):
        message = _("It goes on already, as %s, with other values than these.") % (follow_up.scheduler_id or pk)
        raise Problem("goes_on_otherwise", message, 409)
    return follow_up


def _create(job: Job, kind: str, continuations: int, changes: Mapping[str, Any]) -> None:
    if not job.is_active and (other := lifecycle.failed_predecessor(job)):
        message = _("It needs the job %s, which did not complete. Use “Run again”.") % other.name
        raise Problem(f"cannot_{kind}", message, 409)
    if not can_follow(job, kind):
        refusals = {
            CONTINUE: _(
                "Only a job of the portal's that has ended can be continued; of an array, its timed-out tasks."
            ),
            RETRY: _("Only an array that has ended, with tasks that did not complete, has any to run again."),
        }
        raise Problem(f"cannot_{kind}", refusals[kind], 409)
    if (application := job.current_application) is None:
        raise Problem("no_application", _("Its application no longer exists. Use “Run again”."), 409)
    if job.directory and not folders.still_their_own(job.registration, [job]):
        raise Problem("folder_gone", _("Its folder has been deleted or moved. Use “Run again”."), 409)
    if job.directory and (names := earlier_inputs.replaced_since(job)):
        message = _("A later job in its folder has replaced %s. Use “Run again”.") % ", ".join(names)
        raise Problem("refused", message, 409)
    asked = replace(Request.from_json(job.asked), hold=False if job.request.get("hold") else None, **changes)
    pending = lifecycle.pending_dependencies(job)
    if job.is_array:
        throttle = Array.parse(job.request["array"]).throttle
        asked = replace(asked, array=Array(tuple(_tasks(job, kind).values_list("index", flat=True)), throttle))
    submission = Submission(
        job.user,
        application,
        asked,
        job.extra_directives,
        script_file=SimpleUploadedFile(job.script.name.display, bytes(job.script.content)),
        after=[each.predecessor for each in pending if each.must_complete],
        after_any=[each.predecessor for each in pending if not each.must_complete],
        field_values=job.field_values,
        sweep=Sweep.of(job),
        workdir=job.directory or job.workdir,
        previous=job,
        continuations=continuations,
    )
    try:
        pk = job.follow_up_id(kind)
        creation.create_job(submission, f"\t{pk}", pk)  # No user's key has a tab.
    except creation.Refusal as refusal:
        code = "too_many_jobs" if [each.code for each in refusal.findings] == ["too_many_jobs"] else "refused"
        raise Problem(code, " ".join(map(findings.sentence_with_line, refusal.findings)), 409) from refusal


def continue_unattended(job: Job) -> None:
    """Raises Problem if it is worth trying again later."""
    if not (job.continuations and job.ran_out_of_time and job.user.is_active) or job.cancel_requested_at:
        return
    try:
        if not job.continuation:
            follow(job, CONTINUE, job.continuations - 1)
    except Problem as problem:
        if problem.code not in ("refused", "no_application", "cannot_continue", "folder_gone", "tasks_taken"):
            raise
        if job.row().exclude(continuations=0).update(continuations=0):
            lifecycle.record(job, "not_continued")
    _hand_on_dependants(job)


def _hand_on_dependants(job: Job) -> None:
    """What waits for a job waits for its continuation."""
    waiting = Job.objects.filter(pk__in=list(job.dependants.values_list("job", flat=True)), state__in=UNSENT)
    if later := job.continuation:
        # One that needs every task is doomed by any that has failed, whatever the others go on to do.
        hopeful = job.dependants.exclude(must_complete=True) if job.cannot_complete else job.dependants
        hopeful.filter(job__in=waiting).update(predecessor=later)
    wakeups.hurry_jobs(waiting)


def _tasks(job: Job, kind: str) -> QuerySet[Task]:
    taken = Task.objects.filter(job__previous=job).values("index")
    return job.tasks.filter(state__in=TASK_STATES[kind]).exclude(index__in=taken)
