"""The page that makes a pipeline."""

import re
import secrets
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.lookups import signed_in
from common.problems import Problem
from jobs.forms.fields import id_in
from jobs.inputs import uploads
from jobs.views.submit import idempotency_key
from pipelines import creation, progress
from pipelines.forms import PipelineForm, Sources, StepFormSet


def new(request: HttpRequest) -> HttpResponse:
    """The address may name jobs to make steps of, or a pipeline to run again."""
    if request.method != "POST":
        return _unsent(request, *_suggested(request))
    user, key, data = signed_in(request), idempotency_key(request), request.POST.copy()
    if repeat := creation.find_repeat(user, key):
        return redirect(repeat)
    for file in request.FILES.getlist("new_files"):  # They wait on the portal, so that no error loses them.
        data.appendlist("uploads", str(uploads.keep(user, file).pk))
    form = PipelineForm(data, user=user)
    steps = _steps(request, [str(value) for value in request.POST.dict().values()], data=request.POST)
    if "add" in request.POST:
        typed = [{field.name: field.value() for field in step} for step in steps]
        added = {"after": typed[-1]["name"]} if typed else {}
        return _unsent(request, {field.name: field.value() for field in form}, [*typed, added])
    for step in steps:
        step.empty_permitted = True
    if all([form.is_valid(), steps.is_valid()]):
        filled, values = [step for step in steps if step.has_changed()], form.cleaned_data
        try:
            return redirect(creation.create(user, values["name"], [step.draft for step in filled], form.folder(), key))
        except creation.Refusal as refusal:
            for step in filled:
                for message in refusal.by_step.get(step.draft.name, ()):
                    step.add_error(None, message)
        except Problem as problem:
            form.add_error(None, problem.message)
    return render(request, "pipelines/new.html", {"form": form, "steps": steps, "is_refused": True})


def _steps(request: HttpRequest, sources: list[str], **kwargs: Any) -> Any:
    """A job that is one of the `sources` stays on offer, however old it is."""
    ids = [pk for text in sources if (pk := id_in(text.removeprefix("job:")))]
    return StepFormSet(prefix="steps", form_kwargs={"sources": Sources(signed_in(request), ids)}, **kwargs)


def _unsent(request: HttpRequest, values: dict[str, Any], steps: list[dict[str, Any]]) -> HttpResponse:
    form = PipelineForm(initial={"key": secrets.token_hex(16)} | values, user=signed_in(request))
    formset = _steps(request, [str(step.get("source")) for step in steps], initial=steps[: creation.MAX_STEPS] or [{}])
    return render(request, "pipelines/new.html", {"form": form, "steps": formset})


def _suggested(request: HttpRequest) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    user, steps = signed_in(request), list[dict[str, Any]]()
    if "pipeline" in request.GET:
        earlier = progress.of(get_object_or_404(user.pipelines, pk=id_in(str(request.GET["pipeline"]))))
        workdir = next((step.jobs[0].workdir for step in earlier.steps), None)
        return {"name": earlier.pipeline.name, "workdir": workdir and workdir.as_typed}, [
            {
                "name": step.name,
                "source": f"job:{step.job.pk}",
                "after": ", ".join(step.after),
                "after_any": ", ".join(step.after_any),
            }
            for step in earlier.steps
        ]
    ids = list(filter(None, map(id_in, request.GET.getlist("jobs")[: creation.MAX_STEPS])))
    for job in user.jobs.filter(pk__in=ids).order_by("created_at"):
        name = re.sub(r"[^\w-]+", "-", job.name).strip("-")[:45] or "step"
        name = f"{name}-{len(steps) + 1}" if any(step["name"] == name for step in steps) else name
        steps.append({"name": name, "source": f"job:{job.pk}", "after": steps[-1]["name"] if steps else ""})
    return {}, steps
