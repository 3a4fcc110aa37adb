"""A worker takes a job from the database to the scheduler. Every step may be repeated, or cut off at any point."""

from datetime import timedelta

from django.utils import timezone

from clusters import access
from clusters.problems import ClusterProblem
from jobs import chains, interactive, lifecycle, news
from jobs.inputs import earlier_inputs, holding_folders, uploads
from jobs.models import Job
from jobs.notices import outbox
from jobs.remote import staging
from jobs.states import UNSENT, State
from jobs.submitting import attempts
from jobs.sweeps.sweep import Sweep

RETRY_SECONDS = (2, 60)


def advance(job: Job) -> timedelta | None:
    """Returns how soon to come back, if at all."""
    delay = _advance(job)
    if job.state in UNSENT:  # It may have a new reason to wait.
        news.tell(job)
    return delay


def _advance(job: Job) -> timedelta | None:
    job.cluster = job.registration.cluster
    if job.behaviour.has_terminal:
        return interactive.give_up(job)
    try:
        if job.cluster.in_maintenance and not job.cancel_requested_at:
            raise ClusterProblem(job.cluster, "maintenance", job.cluster.maintenance_message)
        if job.state == State.STAGING and (delay := _stage(job)):
            return delay
        if job.state != State.SUBMITTING:
            return None
        delay = attempts.submit(job)
        uploads.release(job)  # Only now, so as not to keep the scheduler waiting.
        holding_folders.release(job)
        return delay
    except ClusterProblem as problem:
        job.row().filter(state=job.state).update(cause=problem.code, detail=problem.detail)
        if problem.code == "sign_in_needed":
            outbox.ask_to_reconnect(job.registration)
        age = (timezone.now() - job.created_at).total_seconds()
        return timedelta(seconds=min(max(age / 4, RETRY_SECONDS[0]), RETRY_SECONDS[1]))


def _stage(job: Job) -> timedelta | None:
    if attempts.cancel_if_doomed(job):
        return None
    folder = job.workdir
    if job.workdir_of:
        hosts = list(chains.members(job.workdir_of))
        folder = next((each.directory for each in hosts if each.directory), None)
        if folder is None and hosts[-1].is_active:
            return attempts.wait_for(job, hosts[-1])
        if folder is None:
            lifecycle.move(job, State.CANCELLED, cause="no_folder_to_share", detail=hosts[-1].name)
            return None

    inputs = list(job.inputs.select_related("upload"))
    if lost := [each for each in inputs if not each.source and not (each.upload and each.upload.file.exists())]:
        lifecycle.move(job, State.FAILED, cause="upload_lost", detail=lost[0].name.display)
        return None
    parcel = staging.Parcel(
        job.token,
        job.script.staged_name,
        bytes(job.script.content),
        uploads=[(each.name, each.upload.file) for each in inputs if each.upload],
        copies=[(each.name, each.source) for each in inputs if each.source and each.source.parent != folder],
        to_keep=[each.name for each in inputs if earlier_inputs.is_upload(each, job.registration)],
        replaceable=sorted(earlier_inputs.replaceable_in(folder, job.registration, job)) if folder and inputs else (),
        shares_uploads=holding_folders.is_shared(job, [each.source for each in inputs]),
        sweep=sweep.as_bash() if (sweep := Sweep.of(job)) else b"",
    )
    try:
        with access.connect(job.registration) as connection:
            if folder:
                directory = staging.stage_in_place(connection, job.registration.stage_root, folder, parcel)
            else:
                directory = staging.stage(connection, job.registration.stage_root, job.folder_name or job.name, parcel)
    except staging.StagingFailed as failure:
        lifecycle.move(job, State.FAILED, cause="staging_failed", detail=f"{failure.path.ref}\n{failure.said[-2000:]}")
        return None
    lifecycle.move(job, State.SUBMITTING, directory=directory)
    return None
