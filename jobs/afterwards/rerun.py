"""The submit form's values for running a job again."""

from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile

from clusters.transport.shell import printable
from jobs.form_fields import pick_value
from jobs.forms import FIELD
from jobs.models import Job
from jobs.sending import holding_folders, uploads
from jobs.states import ACTIVE
from jobs.sweeps.sweep import Sweep


def initial_values(job: Job) -> dict[str, Any]:
    values = dict(job.asked) | {"extra_directives": job.extra_directives}
    values |= {FIELD + name: value for name, value in job.field_values.items()}
    values["continuations"] = job.continuations or None
    if job.sweep_columns:
        values["sweep"] = Sweep.with_every_index(job).as_text()
    if not (job.application and job.application.script_template):
        values |= _script_values(job)

    # An upload is on the portal until its job is staged, and in the job's folder from then on.
    files = [
        each.source or each.upload or (job.directory and job.directory / each.name)
        for each in job.inputs.select_related("upload")
    ]
    values["file_picks"] = [pick_value(file) for file in files if file]
    waiting_for = list(job.dependencies.filter(predecessor__state__in=ACTIVE))
    values["after"] = [each.predecessor_id for each in waiting_for]
    values["after_any"] = bool(waiting_for) and not any(each.must_complete for each in waiting_for)
    if folder := job.in_place and (job.directory or job.workdir):
        values["workdir"] = folder.as_typed
    return values


def _script_values(job: Job) -> dict[str, Any]:
    script, content = job.script, bytes(job.script.content)
    if script.source and not holding_folders.is_held(
        script.source, job.registration
    ):  # The user may have mended it since.
        return {"script_pick": [pick_value(script.source)]}
    if printable(content).encode() == content and b"\r" not in content:
        return {"script": content.decode(), "script_name": script.name.display}
    # A text box would alter its bytes.
    return {"script_pick": [pick_value(uploads.keep(job.user, SimpleUploadedFile(script.name.display, content)))]}
