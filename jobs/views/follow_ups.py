"""Continue a job, or run all or a part of it again in its folder."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from clusters.models import LIMITED
from clusters.schedulers.request import Array
from clusters.transport.shell import printable
from common.problems import Problem
from common.queries import whole_number
from jobs import chains
from jobs.forms.follow_up import RetryForm
from jobs.lookups import own_job
from jobs.models import Job, Task
from jobs.models.job import CONTINUE, RETRY
from jobs.planning.submission import MAX_CONTINUATIONS
from jobs.review import dependants, follow_ups


@require_POST
def go_on(request: HttpRequest, pk: str) -> HttpResponse:
    job, times = own_job(request, pk), whole_number(request.POST.get("times", "1")) or 0
    try:
        if not 1 <= times <= MAX_CONTINUATIONS:
            raise Problem("invalid", _("A job can be continued 1 to %d times.") % MAX_CONTINUATIONS)
        changes = follow_ups.Changes(continuations=times - 1)
        return redirect(dependants.go_on(job, CONTINUE, changes, with_ended=dependants.follow_by_default(job)))
    except Problem as problem:
        messages.error(request, problem.message)
        return redirect(job)


def retry(request: HttpRequest, pk: str) -> HttpResponse:
    """The address may name tasks, and change the queue and the resources."""
    job = own_job(request, pk)
    if not job.behaviour.can_go_on:
        raise Http404
    latest, initial = chains.latest(job), _initial(request, job)
    # Tasks start from the request with which they last ran, and from the newest script.
    base = chains.members(job).filter(pk__in=_chosen(request, job).values("job")).last() or latest
    if request.method != "POST" and base != job and not base.is_removed:
        return redirect(reverse("retry", args=[base.pk], query=request.GET))
    form = RetryForm(
        request.POST or None, job=job, initial=initial | {"script": printable(bytes(latest.script.content))}
    )
    if form.is_valid():
        try:
            return redirect(
                dependants.go_on(job, RETRY, form.changes(), with_ended=form.cleaned_data["with_dependants"])
            )
        except Problem as problem:
            form.add_error(None, problem.message)
    waiting = dependants.behind(job, with_ended=False)
    ended = [each for each in dependants.behind(job, with_ended=True) if each not in waiting]
    return render(request, "jobs/retry.html", {"job": job, "form": form, "waiting": waiting, "ended": ended})


def _chosen(request: HttpRequest, job: Job) -> QuerySet[Task]:
    ticked = {index for text in request.GET.getlist("task") if (index := whole_number(text)) is not None}
    rows = chains.rows(job)
    return rows.filter(index__in=ticked) if ticked else rows.filter(state__in=follow_ups.NOT_COMPLETED)


def _initial(request: HttpRequest, job: Job) -> dict[str, Any]:
    query, indices = request.GET, tuple(_chosen(request, job).values_list("index", flat=True))
    initial: dict[str, Any] = {name: number for name in LIMITED if (number := whole_number(query.get(name)))}
    return (
        initial
        | ({"queue": query["queue"]} if "queue" in query else {})
        | {"tasks": str(Array(indices)) if indices else ""}
    )
