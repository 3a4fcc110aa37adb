"""A submission from an earlier job or a template, as if its form had been opened and sent."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from accounts.models import User
from clusters import access
from clusters.models import Application
from common.problems import Problem
from jobs import kinds
from jobs.forms import from_template, rerun
from jobs.forms.submit import SubmitForm
from jobs.models import Job, Template
from jobs.planning.submission import Submission


def of_job(job: Job, changes: Mapping[str, Any]) -> Submission:
    """`changes` are to the form's values. Raises Problem."""
    if job.behaviour is not kinds.BATCH:
        raise Problem("cannot_run_again", _("Only a job with a script of its own can be used for another."), 409)
    return of_values(job.user, job.current_application, rerun.initial_values(job) | dict(changes))


def of_template(template: Template, changes: Mapping[str, Any]) -> Submission:
    return of_values(
        template.user, template.current_application, from_template.initial_values(template) | dict(changes)
    )


def of_values(user: User, application: Application | None, values: dict[str, Any]) -> Submission:
    if application is None or application.is_web:
        raise Problem("no_application", _("Its application no longer exists."), 409)
    bound: dict[str, Any] = {"user": user, "application": application}
    bound["registration"] = access.registration_of(user, application.cluster)
    form = SubmitForm({field.name: field.value() for field in SubmitForm(initial=values, **bound)}, **bound)
    if not form.is_valid():
        raise Problem("refused", " ".join(str(error) for errors in form.errors.values() for error in errors), 409)
    return form.submission()
