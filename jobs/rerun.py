"""The submit form's values for running a job again."""

from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile

from clusters.transport.shell import printable
from jobs import uploads
from jobs.forms import pick_value
from jobs.models import Job


def initial_values(job: Job) -> dict[str, Any]:
    script = job.script
    values = dict(job.asked) | {"extra_directives": job.extra_directives}
    content = bytes(script.content)
    if script.source:  # The user may have mended it since.
        values["script_pick"] = [pick_value(script.source)]
    elif printable(content).encode() == content and b"\r" not in content:
        values["script"] = content.decode()
    else:  # A text box would alter its bytes.
        values["script_pick"] = [pick_value(uploads.keep(job.user, SimpleUploadedFile(script.name.display, content)))]

    # An upload is on the portal until its job is staged, and in the job's folder from then on.
    files = [
        each.source or each.upload or (job.directory and job.directory / each.name)
        for each in job.inputs.select_related("upload")
    ]
    values["file_picks"] = [pick_value(file) for file in files if file]
    if folder := job.in_place and (job.directory or job.workdir):
        values["workdir"] = folder.display if folder.display == str(folder) else folder.ref
    return values
