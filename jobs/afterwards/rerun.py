"""The submit form's values for running a job again: what its user submitted, never what was made of that."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from clusters.transport.shell import printable
from jobs.form_fields import pick_value
from jobs.forms import FIELD
from jobs.models import Dependency, Job
from jobs.models.job import CONTINUE
from jobs.planning import interpreters
from jobs.sending import holding_folders
from jobs.states import State
from jobs.sweeps.table import written


def initial_values(job: Job) -> dict[str, Any]:
    first = job.line[-1]  # Only it has brought files, and a table.
    values = dict(job.asked) | {"extra_directives": job.extra_directives}
    values |= {FIELD + name: value for name, value in job.field_values.items()}
    values["continuations"] = first.continuations_asked or None
    values["file_picks"] = [pick_value(each) for each in first.inputs.all()]
    if job.sweep_columns:
        values |= _sweep_values(job, first)
    if not (job.application and job.application.script_template):
        values |= _script_values(first)
    return values | _place_values(job)


def remarks(job: Job) -> Iterator[str]:
    first = job.line[-1]
    if job.sweep_columns and not hasattr(first, "sweep_table") and "array" in job.asked:
        yield _("Of this job's table, only the rows that ran were kept. They are numbered from 1 here.")
    if not first.in_place and (job.previous or _was_continued(job)):
        yield _("It runs in its earlier folder, with the files that are there. To start afresh, clear “Run in place”.")


def _sweep_values(job: Job, first: Job) -> dict[str, Any]:
    if hasattr(first, "sweep_table"):
        return {"sweep": first.sweep_table.text, "sweep_commas": first.sweep_table.commas}
    # A job that was stored with its tasks' rows alone.
    rows = [row or () for row in job.tasks.values_list("values", flat=True)]
    throttle = "".join(job.request["array"].partition("%")[1:])
    return {"sweep": written(job.sweep_columns, rows), "array": throttle and f"1-{len(rows)}{throttle}"}


def _script_values(job: Job) -> dict[str, Any]:
    script, content = job.script, bytes(job.script.content)
    if script.source and not holding_folders.is_held(script.source, job.registration):
        return {"script_pick": [pick_value(script.source)]}  # The user may have mended it since.
    if printable(content).encode() != content or b"\r" in content:  # A text box would alter its bytes.
        return {"script_pick": [pick_value(script)]}
    # A typed script was named by the portal, and that name must not change its language.
    is_misnamed = script.name.stem == "script" and script.default_interpreter
    suffix = interpreters.suffix_for(script.default_interpreter) if is_misnamed else script.name.suffix
    return {"script": content.decode(), "script_name": script.name.display if suffix == script.name.suffix else ""}


def _place_values(job: Job) -> dict[str, Any]:
    """What it waits for, and where it runs."""
    dependencies = job.current_dependencies()
    awaited = {each: other for each in dependencies if (other := _still_awaited(each))}
    values: dict[str, Any] = {
        "after": [other.pk for other in awaited.values()],
        "after_any": bool(awaited) and not any(each.must_complete for each in awaited),
    }
    shared = next((each.predecessor for each in dependencies if each.shares_folder), None)
    if job.in_place or _was_continued(job):
        folder = job.directory or job.workdir or (shared and shared.directory)
        values |= {"workdir": folder.as_typed} if folder else {"share_folder": True}
    return values


def _still_awaited(dependency: Dependency) -> Job | None:
    """One that had to complete and did not stays, so that its user decides."""
    other = dependency.predecessor
    while dependency.must_complete and (follow_up := other.follow_ups.first()):
        other = follow_up
    return other if other.is_active or (dependency.must_complete and other.state != State.COMPLETED) else None


def _was_continued(job: Job) -> bool:
    return job.follow_ups.filter(pk=job.follow_up_id(CONTINUE)).exists()
