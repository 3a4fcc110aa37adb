"""Go on from a job that has ended: in the same folder, with the same script and request, and copying nothing."""

import uuid
from dataclasses import replace

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts.problems import Problem
from clusters.schedulers.request import Array, Request
from jobs import lifecycle
from jobs.history import folders
from jobs.models import Job, Task
from jobs.planning import findings
from jobs.planning.submission import Submission
from jobs.sending import creation
from jobs.states import State
from jobs.sweeps.sweep import Sweep

CONTINUE, RETRY = "continue", "retry"
TASK_STATES = {CONTINUE: [State.TIMEOUT], RETRY: [State.FAILED, State.TIMEOUT, State.UNKNOWN, State.CANCELLED]}


def can_follow(job: Job, kind: str) -> bool:
    if job.is_active or not job.has_wrapper or not (job.directory or job.workdir):
        return False
    return _tasks(job, kind).exists() if job.is_array else kind == CONTINUE and not job.follow_ups.exists()


def follow(job: Job, kind: str, continuations: int = 0) -> Job:
    """A job has one of each kind, however often it is asked for. Raises Problem."""
    # The id is also the token on the cluster, so not even a restored backup can start it twice.
    pk = uuid.uuid5(job.pk, kind)
    if Job.objects.filter(pk=pk).update(is_removed=False):
        return Job.objects.get(pk=pk)
    if not can_follow(job, kind):
        refusals = {
            CONTINUE: _(
                "Only a job of the portal's that has ended can be continued; of an array, its timed-out tasks."
            ),
            RETRY: _("Only an array that has ended, with tasks that did not complete, has any to run again."),
        }
        raise Problem(f"cannot_{kind}", refusals[kind], 409)
    if job.application is None:
        raise Problem("no_application", _("Its application no longer exists. Use “Run again”."), 409)
    if job.directory and not folders.still_their_own(job.registration, [job]):
        raise Problem("folder_gone", _("Its folder has been deleted or moved. Use “Run again”."), 409)
    asked = replace(Request.from_json(job.asked), hold=False if job.request.get("hold") else None)
    if job.is_array:
        throttle = Array.parse(job.request["array"]).throttle
        asked = replace(asked, array=Array(tuple(_tasks(job, kind).values_list("index", flat=True)), throttle))
    submission = Submission(
        job.user,
        job.application,
        asked,
        job.extra_directives,
        script_file=SimpleUploadedFile(job.script.name.display, bytes(job.script.content)),
        field_values=job.field_values,
        sweep=Sweep.of(job),
        workdir=job.directory or job.workdir,
        previous=job,
        continuations=continuations,
    )
    try:
        return creation.create_job(submission, f"\t{pk}", pk)  # No user's key has a tab.
    except creation.Refusal as refusal:
        code = "too_many_jobs" if [each.code for each in refusal.findings] == ["too_many_jobs"] else "refused"
        raise Problem(code, " ".join(map(findings.sentence_with_line, refusal.findings)), 409) from refusal


def continue_unattended(job: Job) -> None:
    """Raises Problem if it is worth trying again later."""
    if not (job.continuations and job.ran_out_of_time and job.user.is_active) or job.cancel_requested_at:
        return
    try:
        follow(job, CONTINUE, job.continuations - 1)
    except Problem as problem:
        if problem.code not in ("refused", "no_application", "cannot_continue", "folder_gone", "tasks_taken"):
            raise
        if job.row().exclude(continuations=0).update(continuations=0):
            lifecycle.record(job, "not_continued")


def _tasks(job: Job, kind: str) -> QuerySet[Task]:
    taken = Task.objects.filter(job__previous=job).values("index")
    return job.tasks.filter(state__in=TASK_STATES[kind]).exclude(index__in=taken)
