from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from accounts.lookups import is_from_htmx, signed_in
from common.problems import Problem
from jobs import pacing
from jobs.results import reading
from jobs.states import SCHEDULED
from pipelines import actions, graph, progress
from pipelines.models import Pipeline

PAGE_SIZE = 25


def pipelines(request: HttpRequest) -> HttpResponse:
    page = Paginator(signed_in(request).pipelines.select_related("cluster"), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    return render(request, "pipelines/list.html", {"page": page, "pipelines": progress.of_all(list(page))})


@vary_on_headers("HX-Request")
def pipeline(request: HttpRequest, pk: str) -> HttpResponse:
    found = progress.of(_own(request, pk))
    seconds = min(map(pacing.seconds_to_wait, found.jobs), default=pacing.SLOWEST_SECONDS)
    if "X-Pushed" not in request.headers:
        pacing.note_viewer(*found.jobs)
    plain = [step.job for step in found.steps if step.task_counts is None]
    are_read = reading.hurry(plain)
    scheduled = next((job for job in found.jobs if job.state in SCHEDULED), None)
    context = {
        "pipeline": found.pipeline,
        "progress": found,
        "graph": graph.lay_out(found.steps),
        "seconds": max(seconds, 2),
        "is_live": found.is_active or not are_read or any(job.is_in_review for job in found.jobs),
        "is_pushed": found.is_active and not reading.are_changing(plain),
        "watch": scheduled and getattr(scheduled.registration, "watch", None),
    }
    return render(request, "pipelines/_progress.html" if is_from_htmx(request) else "pipelines/pipeline.html", context)


@require_POST
def act(request: HttpRequest, pk: str, action: str) -> HttpResponse:
    found = _own(request, pk)
    try:
        if action == "remove":
            actions.remove(found)
            messages.success(request, _("The pipeline was removed. Its files stay on the cluster."))
            return redirect("pipelines")
        if action == "resume":
            actions.resume(found, {})
        else:
            actions.cancel(found)
    except Problem as problem:
        messages.error(request, problem.message)
    return redirect(found)


def _own(request: HttpRequest, pk: str) -> Pipeline:
    return get_object_or_404(signed_in(request).pipelines.select_related("cluster"), pk=pk)
