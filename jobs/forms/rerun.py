"""The submit form's values for running a job again: what its user submitted, never what was made of that."""

import re
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from clusters.schedulers.reading import read_script
from clusters.transport.shell import printable
from jobs import chains
from jobs.forms.fields import pick_value
from jobs.forms.submit import FIELD
from jobs.inputs import holding_folders
from jobs.models import Dependency, Job
from jobs.planning import interpreters
from jobs.sweeps.table import written


def initial_values(job: Job) -> dict[str, Any]:
    first = job.first  # Only it has brought files, and a table.
    values = dict(job.asked) | {"extra_directives": job.extra_directives}
    if job.is_array and job != first:  # It has had only some of the tasks, and its arguments were for those.
        values.pop("array")
        values |= {name: value for name, value in first.asked.items() if name == "array"}
    values |= {FIELD + name: value for name, value in job.field_values.items()}
    values |= (first if job.is_array else job).given_options | {
        "result_patterns": job.result_patterns,
        "tags": [str(tag) for tag in job.tags.all()],
    }
    values["continuations"] = first.continuations_asked or None
    values["file_picks"] = [pick_value(each) for each in first.inputs.all()]
    if job.sweep_columns:
        values |= _sweep_values(job, first)
    if not job.application or job.application.takes_a_script:
        values |= _script_values(first if bytes(job.script.content) == bytes(first.script.content) else job)
    return values | _place_values(job)


def remarks(job: Job) -> Iterator[str]:
    first = job.first
    if job.sweep_columns and not hasattr(first, "sweep_table") and "array" in job.asked:
        yield _("Of this job's table, only the rows that ran were kept. They are numbered from 1 here.")
    if job.previous or job.continuation:
        yield _(
            "It runs in its earlier folder, with the files as that job left them, and output files that the script "
            "names are written anew. To start in a new folder, clear “Run in place”."
        )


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
    return {"script": content.decode(), "script_name": "" if _was_typed(job) else script.name.display}


def _was_typed(job: Job) -> bool:
    """The portal has named it then, and that name must not decide the language of what is typed next."""
    script, application = job.script, job.current_application
    if not re.fullmatch(r"script(-[0-9]+)?", script.name.stem):
        return False
    default = application.default_interpreter if application else ""
    unnamed = interpreters.for_script("", read_script(bytes(script.content), job.adapter), default)
    return script.default_interpreter in ("", unnamed)


def _place_values(job: Job) -> dict[str, Any]:
    """What it waits for, and where it runs."""
    dependencies = job.first.current_dependencies()
    awaited = {each: other for each in dependencies if (other := _still_awaited(each))}
    values: dict[str, Any] = {
        "after": [other.pk for other in awaited.values()],
        "after_any": bool(awaited) and not any(each.must_complete for each in awaited),
    }
    if job.in_place or job.continuation:
        folder = job.directory or job.workdir or (job.workdir_of and job.workdir_of.directory)
        values |= {"workdir": folder.as_typed} if folder else {"share_folder": True}
    return values


def _still_awaited(dependency: Dependency) -> Job | None:
    """One that had to complete and did not stays, so that its user decides."""
    standing = chains.standing(dependency.predecessor)
    is_awaited = standing.pending or (dependency.must_complete and standing.has_failed)
    return chains.latest(dependency.predecessor) if is_awaited else None
