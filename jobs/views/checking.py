"""What the submit form asks while it is being filled in."""

import json
from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.lookups import signed_in
from clusters.info import overview
from clusters.lookups import own_registration
from clusters.models import Registration
from clusters.schedulers.findings import Finding
from common.units import format_amount, format_duration
from jobs.forms.submit import FOLLOW_THE_SCRIPT, SubmitForm
from jobs.planning import dry_runs, findings
from jobs.planning.checks import check
from jobs.planning.plan import Plan
from jobs.planning.submission import Submission
from jobs.sweeps.table import MAX_BYTES, table_text
from jobs.use import suggestions
from jobs.views.submit import target

ROWS_SHOWN = 5


@require_POST
def live_check(
    request: HttpRequest, cluster: str, application: str, form_class: type[SubmitForm] = SubmitForm
) -> HttpResponse:
    form, registration, submission, plan = _checked(request, cluster, application, form_class)
    unfilled = [finding for finding in plan.findings if _is_unfilled(finding, submission)]
    shown = [finding for finding in plan.findings if finding.code != "no_script" and finding not in unfilled]
    tasks = len(plan.request.array.indices) if plan.request.array else 1
    hours = (plan.request.walltime_seconds or 0) / 3600 * tasks * (1 + submission.continuations)
    for_the_form = {
        "fields": _scripted_values(plan),
        "findings": [
            {"line": each.line, "level": each.level, "message": findings.sentence(each)} for each in shown if each.line
        ],
        "misfits": {
            queue.name: finding and findings.sentence(finding) for queue, finding in dry_runs.misfits(plan).items()
        },
        "readAs": {
            name: _("read as %s") % format_amount(name, amount)
            for name in ("walltime_seconds", "memory_mb")
            if (amount := getattr(submission.asked, name))
        },
        "hasChangedFiles": bool(form.changed_inputs),
        "overridden": [name for name in plan.directives.given() if _is_overridden(name, submission, plan)],
    }
    context = {
        "unreadable": [form[name] for name in form.errors if name in form.fields],
        "findings": shown,
        "unfilled": [finding.values["label"] for finding in unfilled],
        "folds_resources": form_class is SubmitForm and not submission.application.takes_a_script,
        "plan": plan,
        "registration": registration,
        "asked": plan.request.to_json(),
        "core_hours": hours * (plan.request.cpus or 1),
        "gpu_hours": hours * (plan.request.gpus or 0),
        "folder": dry_runs.folder_of(submission, plan, registration),
        "submission": submission,
        "soonest": submission.kind.has_session and dry_runs.soonest(plan, overview.queue_loads(registration)),
        "sweep": plan.sweep
        and {
            "columns": plan.sweep.columns,
            "count": len(plan.sweep.rows),
            "rows": list(plan.sweep.rows.items())[:ROWS_SHOWN],
        },
        "suggestion": _spelt(suggestions.suggest(submission, plan, registration)),
        "texts": dry_runs.texts(submission, plan, registration) if "shows_texts" in request.POST and plan.ok else None,
        "for_the_form": json.dumps(for_the_form),
    }
    return render(request, "jobs/_checks.html", context)


@require_POST
def dry_run(request: HttpRequest, cluster: str, application: str) -> HttpResponse:
    form, registration, submission, plan = _checked(request, cluster, application)
    answer = dry_runs.dry_run(submission, plan, registration) if not form.errors else dry_runs.DryRun(plan)
    refusal = next((each for each in answer.plan.findings if each.code == "scheduler_refuses"), None)
    context = {"answer": answer, "refusal": refusal, "is_unfinished": form.errors or not plan.ok}
    return render(request, "jobs/_dry_run.html", context)


def queue_loads(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    loads = overview.queue_loads(registration)
    wanted = registration.cluster.queues.filter(
        name__in=[name for name in request.GET.getlist("queue") if name.isprintable()]
    )
    return render(request, "jobs/_queue_loads.html", {"loads": [(queue, loads[queue.name]) for queue in wanted]})


@require_POST
def table_as_text(request: HttpRequest) -> HttpResponse:
    """An uploaded sweep goes into the form's own box, where the user sees how it was read."""
    file = request.FILES.get("file")
    try:
        return JsonResponse({"text": table_text(file.read(MAX_BYTES + 1) if file else b"")})
    except ValidationError as error:
        return JsonResponse({"detail": " ".join(error.messages)}, status=400)


def _checked(
    request: HttpRequest, cluster: str, application: str, form_class: type[SubmitForm] = SubmitForm
) -> tuple[SubmitForm, Registration, Submission, Plan]:
    chosen, registration = target(request, cluster, application, form_class)
    form = form_class(request.POST, user=signed_in(request), application=chosen, registration=registration)
    form.fields["name"].required = form.fields["walltime_seconds"].required = False
    form.is_valid()
    submission = form.submission()
    return form, registration, submission, check(submission, look_at_files=True, list_modules=True)


def _is_unfilled(finding: Finding, submission: Submission) -> bool:
    """An application's field that is still empty is no mistake until the form is submitted."""
    name = finding.values.get("name")
    is_a_column = submission.sweep is not None and name in submission.sweep.columns
    return finding.code == "bad_field" and not is_a_column and submission.field_values.get(str(name)) == ""


def _scripted_values(plan: Plan) -> dict[str, Any]:
    """As the form's fields spell them."""
    given = plan.directives.to_json()
    spelt = {name: given[name] for name in ("name", "queue", *FOLLOW_THE_SCRIPT) if name in given}
    if plan.sweep:
        spelt.pop("array", None)
    if "walltime_seconds" in spelt:
        spelt["walltime_seconds"] = format_duration(spelt["walltime_seconds"], compact=True)
    if "memory_mb" in spelt:
        spelt["memory_mb"] = format_amount("memory_mb", spelt["memory_mb"])
    return {name: {"value": str(value), "line": plan.reading.lines.get(name)} for name, value in spelt.items()}


def _spelt(suggestion: suggestions.Suggestion | None) -> dict[str, Any] | None:
    if suggestion is None:
        return None
    fields = SubmitForm.base_fields
    values = {name: str(fields[name].prepare_value(amount)) for name, amount in suggestion.request.items()}
    words = [f"{fields[name].label} {text}" for name, text in values.items()]
    return {"runs": suggestion.runs, "words": ", ".join(words), "values": json.dumps(values)}


def _is_overridden(name: str, submission: Submission, plan: Plan) -> bool:
    return getattr(submission.asked, name) not in (None, getattr(plan.directives, name))
