"""A checked submission becomes a job, which a worker then takes from there."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import count
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.forms import model_to_dict
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.models import User
from clusters import access
from clusters.models import LIMIT_FIELDS, Queue, Registration
from clusters.problems import ClusterProblem
from clusters.schedulers.findings import Finding, Level
from clusters.transport.paths import RemotePath
from clusters.transport.shell import printable
from common.problems import Problem, TooMany
from jobs import lifecycle, sessions, wakeups
from jobs.inputs import uploads
from jobs.models import Dependency, Input, Job, Script, SweepTable, Task, Upload
from jobs.planning import findings, interpreters
from jobs.planning.checks import check, check_cap
from jobs.planning.plan import Plan
from jobs.planning.submission import Submission
from jobs.states import State


class Refusal(Exception):
    def __init__(self, all_findings: Sequence[Finding]) -> None:
        self.findings = [finding for finding in all_findings if finding.level is Level.REFUSE]


def find_repeat(user: User, key: str) -> Job | None:
    """It comes back into the user's list, if it had been removed."""
    job = user.jobs.filter(idempotency_key=key).first() if key else None
    if job and job.is_removed:
        job.is_removed = False
        job.save(update_fields=["is_removed"])
    return job


def create_job(submission: Submission, key: str = "", pk: UUID | None = None) -> Job:
    """The same key always gives the same job. Raises Refusal or ClusterProblem."""
    user = submission.user
    registration = access.registration_of(user, submission.application.cluster)
    access.check_admitted(registration)
    _check_rate(user)
    if registration.cluster.in_maintenance:
        raise ClusterProblem(registration.cluster, "maintenance", registration.cluster.maintenance_message)
    if not submission.kind.is_allowed_on(registration.cluster):
        raise ClusterProblem(registration.cluster, "terminals_off")
    if not access.can_connect(registration):
        raise ClusterProblem(registration.cluster, "sign_in_needed")
    plan = check(submission, look_at_files=True, registration=registration)
    if not plan.ok or plan.queue is None:
        if repeat := find_repeat(user, key):  # Its twin has just taken the last place, or used up the uploads.
            return repeat
        raise Refusal(plan.findings)

    kept: list[Upload] = []
    try:
        kept.extend(file if isinstance(file, Upload) else uploads.keep(user, file) for file in submission.files)
        with transaction.atomic():
            User.objects.select_for_update().filter(pk=user.pk).exists()  # One at a time, for the key and the cap.
            if repeat := find_repeat(user, key):
                return repeat
            if over_the_cap := check_cap(submission, registration, plan.queue):
                raise Refusal(over_the_cap)
            _check_tasks_are_free(submission)
            job = _save(replace(submission, files=kept), plan, plan.queue, registration, key, pk or uuid4())
            audit.record("submitted", user, job=str(job.pk), name=job.name, cluster=job.cluster.name)
            wakeups.advance_jobs(job.cluster_id)
        kept.clear()  # They are the job's now.
        return job
    finally:
        ours = [upload.pk for upload, file in zip(kept, submission.files, strict=False) if upload is not file]
        if ours:
            uploads.delete(Upload.objects.filter(pk__in=ours, inputs=None))


def _check_tasks_are_free(submission: Submission) -> None:
    """Continuing and running failed tasks again may both have wanted those that timed out."""
    if submission.previous and (array := submission.asked.array):
        taken = Task.objects.filter(job__previous=submission.previous).values_list("index", flat=True)
        if not set(taken).isdisjoint(array.indices):
            raise Problem("tasks_taken", _("Some of these tasks have just been submitted again."), 409)


def _check_rate(user: User) -> None:
    limit = settings.MAX_JOBS_A_MINUTE
    if user.jobs.filter(created_at__gt=timezone.now() - timedelta(minutes=1))[limit - 1 : limit].exists():
        raise TooMany(_("You may submit %d jobs a minute. Wait, or use an array.") % limit, 60)


def _save(submission: Submission, plan: Plan, queue: Queue, registration: Registration, key: str, pk: UUID) -> Job:
    array, cluster, kind = plan.request.array, registration.cluster, submission.kind
    job = Job.objects.create(
        pk=pk,
        kind=kind.code,
        state=kind.first_state,
        user=submission.user,
        cluster=cluster,
        registration=registration,
        application=submission.application,
        application_name=submission.application.name,
        name=submission.asked.name or "",
        idempotency_key=key,
        asked=submission.asked.to_json(),
        request=plan.request.to_json(),
        overridden=sorted(plan.overridden),
        extra_directives=submission.extra_directives,
        findings=[findings.to_json(finding) for finding in plan.findings],
        queue_name=queue.name,
        queue_snapshot=model_to_dict(queue, [*LIMIT_FIELDS, "extra_directives"]),
        scheduler=cluster.scheduler,
        in_place=bool(submission.workdir or submission.workdir_of),
        workdir=submission.workdir and registration.resolve(submission.workdir),
        field_values={name: printable(value) for name, value in plan.field_values.items()},
        sweep_columns=list(plan.sweep.columns) if plan.sweep else [],
        previous=submission.previous,
        continuations=submission.continuations,
        continuations_asked=submission.continuations,
        task_counts={State.STAGING: len(array.indices)} if array else None,
        next_action_at=kind.first_action_at(),
    )
    Script.objects.create(
        job=job,
        name=RemotePath(submission.script_name or _name_for_typed_script(plan, submission.input_names)),
        content=plan.script.content,
        default_interpreter=plan.default_interpreter,
        source=submission.script_path and registration.resolve(submission.script_path),
    )
    if plan.sweep and plan.sweep.text:
        SweepTable.objects.create(job=job, text=plan.sweep.text, commas=plan.sweep.commas)
    Input.objects.bulk_create(
        [
            Input(job=job, name=RemotePath(file.name), upload=file, upload_key=file.pk)
            for file in submission.files
            if isinstance(file, Upload)
        ]
        + [
            Input(
                job=job,
                name=RemotePath(path.name),
                source=registration.resolve(path),
                was_uploaded=path in submission.earlier_uploads,
            )
            for path in submission.file_paths
        ]
    )
    awaited = {other: other.to_wait_for(must_complete=False) for other in submission.after_any}
    awaited |= {other: other.to_wait_for(must_complete=True) for other in submission.after}
    needed, owner = (
        {awaited[other] for other in submission.after},
        submission.workdir_of and awaited[submission.workdir_of],
    )
    Dependency.objects.bulk_create(
        Dependency(job=job, predecessor=other, must_complete=other in needed, shares_folder=other == owner)
        for other in set(awaited.values())
    )
    if array:
        pairs = zip(array.indices, job.adapter.task_numbers(array), strict=True)
        rows = plan.sweep.rows if plan.sweep else {}
        tasks = [Task(job=job, index=index, number=number, values=rows.get(index)) for index, number in pairs]
        Task.objects.bulk_create(tasks, batch_size=2000)
    if kind.has_session:
        sessions.create(job, submission.application, submission.opens)
    lifecycle.record(job, job.state)
    return job


def _name_for_typed_script(plan: Plan, taken: list[str]) -> str:
    suffix = interpreters.suffix_for(" ".join(plan.interpreter))
    names = (f"script-{number}{suffix}" if number > 1 else f"script{suffix}" for number in count(1))
    return next(name for name in names if name not in taken)
