from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from jobs.states import State
from workflows import following, progress
from workflows.lookups import StepJobFilter, own_run

PAGE_SIZE = 100
OFFERED = (State.QUEUED, State.RUNNING, State.COMPLETED, State.FAILED)


@require_safe
def steps(request: HttpRequest, pk: str) -> HttpResponse:
    """A part of the job's page."""
    run = own_run(request, pk)
    return render(request, "workflows/_progress.html", {"job": run.job, "progress": progress.of(run)})


@require_safe
def step_jobs(request: HttpRequest, pk: str) -> HttpResponse:
    run = own_run(request, pk)
    following.hurry_if_stale(run)
    chosen = StepJobFilter(request.GET, run.step_jobs.defer("log_end"))
    page = Paginator(chosen.qs, PAGE_SIZE).get_page(request.GET.get("page"))
    states = [("", _("All")), *((state.value, state.label) for state in OFFERED)]
    context = {"job": run.job, "page": page, "chosen": chosen.form.cleaned_data, "states": states}
    return render(request, "workflows/jobs.html", context)
