"""The jobs that a share shows, and their output. Nothing here uses the owner's login."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import Q
from django.http import Http404
from django.utils.translation import gettext as _

from clusters.transport.paths import RemotePath
from clusters.transport.shell import printable
from colleagues.models import Share
from common.problems import Problem
from filebrowser.browse.reading import Source
from jobs import chains, kinds, output
from jobs.diagnosis import remedies
from jobs.models import Job, Readout, Task
from workflows.models import Run


def all_jobs(share: Share) -> list[Job]:
    firsts = [step.job for step in share.pipeline.steps.select_related("job")] if share.pipeline else [share.job]
    return list(chains.members(*filter(None, firsts)))


def folders_with_other_jobs(share: Share) -> set[RemotePath]:
    """Those of its folders in or below which a job that it does not show has run since, or is to run."""
    jobs = all_jobs(share)
    if not jobs:
        return set()
    others = share.registration.jobs.filter(Q(in_place=True) | Q(kind=kinds.FROM_SHELL.code))
    others = others.filter(created_at__gte=jobs[0].created_at).exclude(pk__in=[job.pk for job in jobs])
    rows = others.order_by().values_list("directory", "workdir", "workdir_of__directory").distinct()
    used = {folder for row in rows for path in row if path for folder in (path, *path.parents)}
    return used & {job.directory for job in jobs}


def job_of(share: Share, step: str = "") -> Job:
    """The last of its chain that its owner has not removed. Raises Problem."""
    first = share.job
    if share.pipeline:
        steps = {each.name: each.job for each in share.pipeline.steps.select_related("job")}
        if not (first := steps.get(step)):
            raise Problem("no_such_step", _("Name one of this pipeline's steps: %s.") % ", ".join(steps), 404)
    elif step:
        raise Problem("no_such_step", _("Only a pipeline has steps."), 404)
    if not (job := first and chains.members(first).filter(is_removed=False).last()):
        raise Http404
    return job


def run_of(job: Job, index: int | None) -> tuple[Job, Task | None]:
    """An array's task as it last ran, with the job that ran it. Without an index, the first. Raises Problem."""
    if not job.is_array and index is None:
        return job, None
    rows = chains.rows(job).select_related("job")
    if not (task := (rows if index is None else rows.filter(index=index)).first()):
        raise Problem("no_such_task", _("This job has no task %d.") % (index or 0), 404)
    return task.job, task


def workflow_of(job: Job) -> Run | None:
    return getattr(job, "workflow_run", None)


def script_of(job: Job) -> str | None:
    """A workflow's is the portal's own, and says nothing of the run."""
    return printable(bytes(job.script.content)) if hasattr(job, "script") and not workflow_of(job) else None


def diagnosis_of(job: Job) -> remedies.Worded | None:
    return remedies.worded(stored) if (stored := without_quotes(job.diagnosis)) else None


def without_quotes(diagnosis: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """Its lines, and the name in its sentence, come from a file that the reader may not be allowed to read."""
    return {**diagnosis, "evidence": "", "values": {}} if diagnosis else None


def output_of(job: Job, task: Task | None, stream: str) -> Source:
    """The wrapper's notes are closed to a reader, so this is where the portal has found the file, or its usual name."""
    cursors = Readout.objects.filter(job=job, task=task).values_list("cursors", flat=True).first()
    return Source(_path(job, task.index if task else None, stream, cursors or {}))


def all_outputs(job: Job) -> Iterator[RemotePath]:
    if not (job.scheduler_id and job.directory):
        return
    found: dict[int | None, Any] = dict(job.readouts.values_list("task__index", "cursors"))
    for index in job.tasks.values_list("index", flat=True) if job.is_array else [None]:
        yield from (_path(job, index, stream, found.get(index, {})) for stream in output.STREAMS)


def _path(job: Job, index: int | None, stream: str, cursors: dict[str, dict[str, str]]) -> RemotePath:
    ref = cursors.get(stream, {}).get("path")
    return RemotePath.from_ref(ref) if ref else job.behaviour.output(job, index, stream).path
