from typing import Any

from django.db.models import Q
from django.db.models.signals import post_save
from django.dispatch import receiver

from accounts.models import User
from clusters.models import Registration
from jobs import chains, signals
from jobs.models import Event, Job
from jobs.states import ACTIVE, ENDED, State
from workflows import following
from workflows.models import Run, StepJob


def run_of(job: Job) -> Run | None:
    """Without a query for the many jobs that have no such field."""
    return Run.objects.filter(job=job).first() if "workflow" in job.field_values else None


@receiver(post_save, sender=Job)
def add_run(instance: Job, created: bool, raw: bool, **kwargs: Any) -> None:
    if raw or not created or "workflow" not in instance.field_values:
        return
    if instance.previous:  # It has that job's script, whatever has become of the application.
        if earlier := run_of(instance.previous):
            Run.objects.create(job=instance, engine=earlier.engine, submits_jobs=earlier.submits_jobs)
    elif (application := instance.application) and application.workflow_engine:
        Run.objects.create(job=instance, engine=application.workflow_engine, submits_jobs=application.engine_submits)


@receiver(post_save, sender=Event)
def follow_a_change(instance: Event, raw: bool, **kwargs: Any) -> None:
    if not raw and instance.code in (State.RUNNING, *ENDED) and (run := run_of(instance.job)):
        following.hurry(run)


@receiver(signals.cancelling)
def cancel_its_jobs(job: Job, **kwargs: Any) -> bool:
    """Also those of the runs that it resumes, which it may not have lived to cancel."""
    if "workflow" not in job.field_values:
        return False
    so_far = chains.members(job).filter(created_at__lte=job.created_at).exclude(state=State.COMPLETED)
    runs = [run for run in Run.objects.filter(job__in=so_far, submits_jobs=True) if not run.is_final]
    for run in runs:
        run.row().update(cancel_requested=True)
        following.hurry(run)
    return bool(runs)


@receiver(signals.finding_leftovers)
def runs_with_leftovers(user: User, **kwargs: Any) -> list[Job]:
    """Also those that have only just ended, but none that the portal has given up following."""
    followed = Run.objects.filter(job__user=user, submits_jobs=True, next_action_at__isnull=False)
    unsure = Q(has_read_the_end=False) & ~Q(job__scheduler_id="") & ~Q(job__state__in=[*ACTIVE, State.COMPLETED])
    return [run.job for run in followed.filter(Q(left_behind__gt=0) | unsure).select_related("job")]


@receiver(signals.adopting)
def ids_of_step_jobs(registration: Registration, **kwargs: Any) -> set[str]:
    """So that no poll has to ask for their names."""
    followed = Run.objects.filter(job__registration=registration, next_action_at__isnull=False)
    return set(StepJob.objects.filter(run__in=followed, state__in=ACTIVE).values_list("scheduler_id", flat=True))
