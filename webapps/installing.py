"""Install a missing program for one user, as a job, and then launch it."""

from dataclasses import replace

from django.utils.translation import gettext as _

from clusters.schedulers.request import Request
from common.problems import Problem
from jobs import kinds
from jobs.models import Job
from jobs.planning import findings
from jobs.planning.submission import Submission
from jobs.states import State
from jobs.submitting import creation


def can_install(job: Job) -> bool:
    application = job.current_application if job.cause == "not_installed" and job.session else None
    preset = application.program if application else None
    is_in_a_container = job.field_values.get("environment", "").endswith(".sif")
    return bool(preset and preset.programs and (preset.pip or preset.conda) and not is_in_a_container)


def without_what_is_done(jobs: list[Job]) -> list[Job]:
    """Less the installations that have completed, and the sessions that have been launched again after one."""
    keys = {job.idempotency_key for job in jobs}
    jobs = [job for job in jobs if job.behaviour is not kinds.INSTALLATION or job.state != State.COMPLETED]
    return [job for job in jobs if _key("launch", job) not in keys]


def install_and_launch(job: Job) -> Job:
    """With the answers of a session that did not start. Asked twice, it does so once. Raises Problem."""
    if not (can_install(job) and job.current_application and job.session):
        raise Problem("cannot_install", _("The portal cannot install this program."), 409)
    asked = Request.from_json(job.asked)
    launch = Submission(
        job.user,
        job.current_application,
        asked,
        job.extra_directives,
        field_values=job.field_values,
        kind=kinds.WEB,
        opens=job.session.opens,
    )
    try:
        named = replace(asked, name=f"install {job.application_name}")
        first = creation.create_job(replace(launch, asked=named, kind=kinds.INSTALLATION), _key("install", job))
        return creation.create_job(replace(launch, after=[first]), _key("launch", job))
    except creation.Refusal as refusal:
        raise Problem("refused", " ".join(map(findings.sentence, refusal.findings)), 409) from refusal


def _key(step: str, job: Job) -> str:
    return f"\t{step} {job.pk}"  # No user's key has a tab.
