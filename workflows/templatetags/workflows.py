from django import template

from jobs.models import Job
from workflows import progress

register = template.Library()


@register.filter
def workflow_progress(job: Job) -> progress.Progress | None:
    run = getattr(job, "workflow_run", None) if "workflow" in job.field_values else None
    return progress.of(run) if run else None
