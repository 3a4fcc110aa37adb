"""Go on from a job in a new one: in the same folder and chain, and copying nothing that is there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from clusters.schedulers.reading import read_script
from clusters.schedulers.request import Array, Request
from common.problems import Problem
from jobs import chains, lifecycle
from jobs.history import folders
from jobs.inputs import earlier_inputs
from jobs.models import Job, Task
from jobs.models.job import CONTINUE, RETRY
from jobs.options import Options
from jobs.planning import findings
from jobs.planning.submission import Submission
from jobs.states import ACTIVE, ENDED, State
from jobs.submitting import creation
from jobs.sweeps.sweep import Sweep

NOT_COMPLETED = [state for state in ENDED if state != State.COMPLETED]


@dataclass(frozen=True)
class Changes:
    request: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    script: bytes | None = None
    tasks: Sequence[int] = ()  # In place of those that did not complete.
    continuations: int | None = None


def can_follow(job: Job, kind: str) -> bool:
    if not job.behaviour.can_go_on or needed_first(job, kind):
        return False
    if job.is_array:
        return (kind == RETRY or not job.is_active) and _tasks(job, kind).exists()
    return not job.is_active and not job.follow_ups.exists() and (kind == RETRY or bool(job.directory or job.workdir))


def needed_first(job: Job, kind: str) -> Job | None:
    """A job that had to complete before it, and has not."""
    return None if kind == CONTINUE and job.started_at else lifecycle.failed_predecessor(job.first)


def follow(job: Job, kind: str, changes: Changes) -> Job:
    """However often the same is asked of a job, it gives one new job. Raises Problem."""
    pk = _id_for(job, kind, changes)
    if not Job.objects.filter(pk=pk).update(is_removed=False):
        _refuse_impossible(job, kind, changes)
        indices = sorted(set(changes.tasks)) or list(_tasks(job, kind).values_list("index", flat=True))
        _create(job, pk, _submission(job, kind, changes, indices))
    follow_up = Job.objects.get(pk=pk)
    chains.fold(follow_up)
    if not _has(follow_up, changes):
        message = _("It goes on already, as %s, with other values than these.") % (follow_up.scheduler_id or pk)
        raise Problem("goes_on_otherwise", message, 409)
    return follow_up


def has_followed(job: Job, kind: str, changes: Changes) -> bool:
    return Job.objects.filter(pk=_id_for(job, kind, changes)).exists()


def put_in_place_of(waiting: Sequence[Job], latest: Job, changes: Changes) -> Job:
    """The whole chain once more. The caller cancels those of its jobs that are `waiting`. Raises Problem."""
    indices = list(chains.rows(latest).values_list("index", flat=True))
    submission = replace(_submission(latest, RETRY, changes, indices), takes_place_of_waiting=waiting)
    if waiting:  # Its user may have held or released it since.
        held = (each for each in waiting if each.state == State.HELD)
        is_held = any(each.request.get("hold") or each.events.filter(code="hold_requested").exists() for each in held)
        submission = replace(submission, asked=replace(submission.asked, hold=is_held or submission.asked.hold))
    return _create(latest, latest.follow_up_id("after another"), submission)


def continue_unattended(job: Job) -> None:
    """Raises Problem if it is worth trying again later."""
    if not (job.continuations and job.user.is_active and job.is_unfinished) or job.cancel_requested_at:
        return
    try:
        if not job.continuation:
            follow(job, CONTINUE, Changes(continuations=job.continuations - 1))
    except Problem as problem:
        if problem.code not in ("refused", "no_application", "cannot_continue", "folder_gone", "tasks_taken"):
            raise
        if job.row().exclude(continuations=0).update(continuations=0):
            lifecycle.record(job, "not_continued")
    lifecycle.tell_dependants(job)


def _id_for(job: Job, kind: str, changes: Changes) -> UUID:
    return job.follow_up_id(f"{kind} {sorted(set(changes.tasks))}" if changes.tasks else kind)


def _has(job: Job, changes: Changes) -> bool:
    script = changes.script
    return (
        changes.request.items() <= job.asked.items()
        and Options.among(job.given_options | dict(changes.options)) == job.options
        and changes.continuations in (None, job.continuations_asked)
        and (script is None or read_script(script, job.adapter).content == bytes(job.script.content))
    )


def _refuse_impossible(job: Job, kind: str, changes: Changes) -> None:
    if other := needed_first(job, kind):
        message = _("It needs the job %s, which did not complete. Mend that one first.") % other.name
        raise Problem(f"cannot_{kind}", message, 409)
    if changes.tasks and job.behaviour.can_go_on:
        states = dict(chains.rows(job).values_list("index", "state"))
        if odd := [index for index in changes.tasks if index not in states]:
            raise Problem("no_such_task", _("This job has no task %d.") % odd[0])
        if busy := [index for index in changes.tasks if states[index] in ACTIVE]:
            raise Problem("cannot_retry", _("Task %d has not ended, so it cannot be run again.") % busy[0], 409)
    elif not can_follow(job, kind) or (kind == RETRY and _is_done(job) and changes == Changes()):
        refusals = {
            CONTINUE: _(
                "Only a job of the portal's that has ended can be continued; of an array, its unfinished tasks."
            ),
            RETRY: _("Nothing of this job has failed, or all that has failed is being run again already."),
        }
        raise Problem(f"cannot_{kind}", refusals[kind], 409)


def _is_done(job: Job) -> bool:
    return job.state == State.COMPLETED and not job.is_array


def _submission(job: Job, kind: str, changes: Changes, indices: Sequence[int]) -> Submission:
    if (application := job.current_application) is None:
        raise Problem("no_application", _("Its application no longer exists. Use “Run again”."), 409)
    if changes.script is not None and not application.takes_a_script:
        raise Problem("refused", _("%s writes its own script, which cannot be changed.") % application.name, 409)
    asked = replace(Request.from_json(job.asked), hold=False if job.request.get("hold") else None, **changes.request)
    if job.is_array:
        asked = replace(asked, array=Array(tuple(indices), Array.parse(job.first.request["array"]).throttle))
    script = bytes(job.script.content) if changes.script is None else changes.script
    dependencies = [] if kind == CONTINUE and job.started_at else job.first.current_dependencies()
    usual_continuations = job.first.continuations_asked if kind == RETRY else 0
    inputs = [] if job.directory else list(job.inputs.select_related("upload"))  # It never got as far as its folder.
    if lost := [each for each in inputs if not (each.upload or each.source)]:
        raise Problem("refused", _("The upload %s is no longer on the portal. Use “Run again”.") % lost[0], 409)
    return Submission(
        job.user,
        application,
        asked,
        job.extra_directives,
        script_file=SimpleUploadedFile(job.script.name.display, script),
        files=[each.upload for each in inputs if each.upload],
        file_paths=[each.source for each in inputs if each.source],
        after=[each.predecessor for each in dependencies if each.must_complete],
        after_any=[each.predecessor for each in dependencies if not each.must_complete],
        workdir=job.directory or job.workdir,
        workdir_of=None if job.directory else job.workdir_of,
        folder_name=job.folder_name,
        options=Options.among(job.given_options | dict(changes.options)),
        result_patterns=job.result_patterns,
        tags=[tag.name for tag in job.tags.all()],
        note=job.note,
        field_values=job.field_values,
        sweep=Sweep.of(job.first),
        previous=job,
        continuations=usual_continuations if changes.continuations is None else changes.continuations,
    )


def _create(job: Job, pk: UUID, submission: Submission) -> Job:
    if job.directory and not folders.still_their_own(job.registration, [job]):
        raise Problem("folder_gone", _("Its folder has been deleted or moved. Use “Run again”."), 409)
    if job.directory and (names := earlier_inputs.replaced_since(job)):
        message = _("A later job in its folder has replaced %s. Use “Run again”.") % ", ".join(names)
        raise Problem("refused", message, 409)
    try:
        return creation.create_job(submission, f"\t{pk}", pk)  # No user's key has a tab.
    except creation.Refusal as refusal:
        code = "too_many_jobs" if [each.code for each in refusal.findings] == ["too_many_jobs"] else "refused"
        raise Problem(code, " ".join(map(findings.sentence_with_line, refusal.findings)), 409) from refusal


def _tasks(job: Job, kind: str) -> QuerySet[Task]:
    if kind == RETRY:
        return chains.rows(job).filter(state__in=NOT_COMPLETED)
    code = job.options.unfinished_code
    has_the_code = Q(state=State.FAILED, exit_code=code) if code else Q()
    return job.tasks.filter(Q(state=State.TIMEOUT) | has_the_code, is_replaced=False)
