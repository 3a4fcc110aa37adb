"""The submit form's values for running a job again."""

from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile

from clusters.transport.shell import printable
from jobs import holding, uploads
from jobs.forms import pick_value
from jobs.models import Job
from jobs.states import ACTIVE


def initial_values(job: Job) -> dict[str, Any]:
    script = job.script
    values = dict(job.asked) | {"extra_directives": job.extra_directives}
    content = bytes(script.content)
    if script.source and not holding.is_held(script.source, job.registration):  # The user may have mended it since.
        values["script_pick"] = [pick_value(script.source)]
    elif printable(content).encode() == content and b"\r" not in content:
        values |= {"script": content.decode(), "script_name": script.name.display}
    else:  # A text box would alter its bytes.
        values["script_pick"] = [pick_value(uploads.keep(job.user, SimpleUploadedFile(script.name.display, content)))]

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
