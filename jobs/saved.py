"""Personal templates: a filled form, kept as a body for `POST jobs/`."""

from django.utils.translation import gettext as _

from clusters import access
from clusters.transport.shell import printable
from common.problems import Problem
from jobs.inputs import earlier_inputs, holding_folders
from jobs.models import Template
from jobs.planning import findings
from jobs.planning.script_source import given_script
from jobs.planning.submission import Submission

MAX_TEMPLATES = 100


def save(title: str, submission: Submission) -> tuple[Template, list[str]]:
    """Replaces one of the same title. Also returns the names of the uploads, which are not kept."""
    user, application = submission.user, submission.application
    if user.templates.exclude(title=title).count() >= MAX_TEMPLATES:
        raise Problem("too_many", _("You may have %d templates. Delete one first.") % MAX_TEMPLATES)
    registration = access.registration_of(user, application.cluster)
    lasting = [path for path in submission.file_paths if not earlier_inputs.is_passing(path, registration)]
    body = submission.asked.to_json() | {
        "extra_directives": submission.extra_directives,
        "file_paths": [registration.resolve(path).ref for path in lasting],
        "workdir": submission.workdir and registration.resolve(submission.workdir).ref,
        "fields": {
            name: printable(str(value or "") if isinstance(value, bool) else str(value))
            for name, value in submission.field_values.items()
            if value is not None
        },
        "sweep": submission.sweep and submission.sweep.text,
        "sweep_commas": submission.sweep and submission.sweep.commas,
        "continuations": submission.continuations,
        "result_patterns": list(submission.result_patterns),
        "tags": list(submission.tags),
        **submission.options.to_json(),
    }
    if submission.script_path and not holding_folders.is_held(submission.script_path, registration):
        body["script_path"] = registration.resolve(submission.script_path).ref
    elif application.takes_a_script:
        body |= {"script": _script_text(submission), "script_name": printable(submission.script_name or "")}
    values = {
        "application": application,
        "cluster": application.cluster,
        "application_name": application.name,
        "submission": {name: value for name, value in body.items() if value or name == "gpus"},
    }
    left_out = [name for name in submission.input_names if name not in {path.name for path in lasting}]
    return user.templates.update_or_create(title=title, defaults=values)[0], left_out


def _script_text(submission: Submission) -> str:
    content, refusals = given_script(submission)
    if refusal := next((each for each in refusals if each.code not in ("no_script", "empty_script")), None):
        raise Problem(refusal.code, findings.sentence(refusal))
    if printable(content).encode() != content:
        raise Problem("not_text", _("This script is not UTF-8 text. Put it on the cluster, and pick it there."))
    return content.decode()
