"""A checked submission becomes a job, which a worker then takes from there."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import count
from typing import NamedTuple
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.forms import model_to_dict
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.models import User
from clusters import access, patterns
from clusters.models import LIMIT_FIELDS, Queue, Registration
from clusters.problems import ClusterProblem
from clusters.schedulers.findings import Finding, Level
from clusters.transport.paths import RemotePath
from clusters.transport.shell import printable
from common.problems import Problem, TooMany
from jobs import chains, lifecycle, sessions, wakeups
from jobs.inputs import uploads
from jobs.models import Dependency, Input, Job, Script, SweepTable, Tag, Task, Upload
from jobs.planning import findings, interpreters
from jobs.planning.checks import check, check_cap
from jobs.planning.plan import Plan
from jobs.planning.submission import Submission
from jobs.states import ACTIVE, State


class Refusal(Exception):
    def __init__(self, all_findings: Sequence[Finding]) -> None:
        self.findings = [finding for finding in all_findings if finding.level is Level.REFUSE]


class Checked(NamedTuple):
    plan: Plan
    queue: Queue
    registration: Registration


def find_repeat(user: User, key: str) -> Job | None:
    """It comes back into the user's list, if it had been removed."""
    keyed = user.jobs.exclude(idempotency_key="").order_by()  # As the index has it, or all the user's jobs are read.
    job = next(iter(keyed.filter(idempotency_key=key)), None) if key else None
    if job and job.is_removed:
        job.is_removed = False
        job.save(update_fields=["is_removed"])
        if job.previous_id or job.follow_ups.exists():
            chains.fold(job)
    return job


def create_job(submission: Submission, key: str = "", pk: UUID | None = None) -> Job:
    """The same key always gives the same job. Raises Refusal or ClusterProblem."""
    try:
        checked = prepare(submission)
    except Refusal:
        if repeat := find_repeat(submission.user, key):  # Its twin has just taken the last place, or the uploads.
            return repeat
        raise
    with uploads.kept(submission.user, submission.files) as files, transaction.atomic():
        take_turn(submission.user)
        return find_repeat(submission.user, key) or save(replace(submission, files=files), checked, key, pk)


def prepare(submission: Submission) -> Checked:
    """All that may have to ask the cluster, and so comes before a transaction. Raises Refusal or ClusterProblem."""
    registration = access.registration_of(submission.user, submission.application.cluster)
    access.check_admitted(registration)
    _check_rate(submission.user)
    if registration.cluster.in_maintenance:
        raise ClusterProblem(registration.cluster, "maintenance", registration.cluster.maintenance_message)
    if not submission.kind.is_allowed_on(registration.cluster):
        raise ClusterProblem(registration.cluster, "terminals_off")
    if not access.can_connect(registration):
        raise ClusterProblem(registration.cluster, "sign_in_needed")
    plan = check(submission, look_at_files=True, registration=registration)
    if not plan.ok or plan.queue is None:
        raise Refusal(plan.findings)
    return Checked(plan, plan.queue, registration)


def take_turn(user: User) -> None:
    """A user's transactions create jobs one at a time, for the key and the cap."""
    User.objects.select_for_update().filter(pk=user.pk).exists()


def save(submission: Submission, checked: Checked, key: str = "", pk: UUID | None = None) -> Job:
    """In a transaction that has taken its turn, and with uploads that are kept. Raises Refusal or Problem."""
    if over_the_cap := check_cap(submission, checked.registration, checked.queue):
        raise Refusal(over_the_cap)
    if submission.previous:
        _check_place_is_free(submission, submission.previous)
    job = _save(submission, *checked, key, pk or uuid4())
    audit.record("submitted", submission.user, job=str(job.pk), name=job.name, cluster=job.cluster.name)
    wakeups.advance_jobs(job.cluster_id)
    return job


def _check_place_is_free(submission: Submission, previous: Job) -> None:
    """Continuing and running again may both have wanted what has timed out."""
    if array := submission.asked.array:
        busy = chains.rows(previous).filter(state__in=ACTIVE)
        if submission.takes_place_of_waiting:
            busy = busy.exclude(job__in=submission.takes_place_of_waiting)
        is_taken = not set(busy.values_list("index", flat=True)).isdisjoint(array.indices)
    else:
        is_taken = chains.latest(previous) != previous
    if is_taken:
        raise Problem("tasks_taken", _("It has just been submitted again, as a whole or in part."), 409)


def _check_rate(user: User) -> None:
    limit = settings.MAX_JOBS_A_MINUTE
    if user.jobs.filter(created_at__gt=timezone.now() - timedelta(minutes=1))[limit - 1 : limit].exists():
        raise TooMany(_("You may submit %d jobs a minute. Wait, or use an array.") % limit, 60)


def _save(submission: Submission, plan: Plan, queue: Queue, registration: Registration, key: str, pk: UUID) -> Job:
    array, cluster, kind = plan.request.array, registration.cluster, submission.kind
    of_application = "" if submission.previous else submission.application.result_patterns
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
        workdir_of=submission.workdir_of,
        folder_name=submission.folder_name,
        given_options=submission.options.to_json(),
        note=submission.note,
        result_patterns=list(dict.fromkeys([*patterns.lines_of(of_application), *submission.result_patterns])),
        field_values={name: printable(value) for name, value in plan.field_values.items()},
        sweep_columns=list(plan.sweep.columns) if plan.sweep else [],
        previous=submission.previous,
        origin_id=chains.first_id(submission.previous) if submission.previous else None,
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
    awaited = dict.fromkeys(submission.after_any, False) | dict.fromkeys(submission.after, True)
    Dependency.objects.bulk_create(
        Dependency(job=job, predecessor=other, must_complete=must) for other, must in awaited.items()
    )
    Tag.objects.bulk_create(Tag(job=job, name=name) for name in submission.tags)
    if array:
        pairs = zip(array.indices, job.adapter.task_numbers(array), strict=True)
        rows = plan.sweep.rows if plan.sweep else {}
        tasks = [Task(job=job, index=index, number=number, values=rows.get(index)) for index, number in pairs]
        Task.objects.bulk_create(tasks, batch_size=2000)
    if submission.previous:
        chains.extend(job)
    if kind.has_session:
        sessions.create(job, submission.application, submission.opens)
    lifecycle.record(job, job.state)
    return job


def _name_for_typed_script(plan: Plan, taken: list[str]) -> str:
    suffix = interpreters.suffix_for(" ".join(plan.interpreter))
    names = (f"script-{number}{suffix}" if number > 1 else f"script{suffix}" for number in count(1))
    return next(name for name in names if name not in taken)
