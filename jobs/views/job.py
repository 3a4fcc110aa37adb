"""A job's own page, and the parts of it that follow the job."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers
from django_htmx.http import HttpResponseClientRefresh, retarget, trigger_client_event

from accounts.problems import Problem
from accounts.rest import signed_in
from clusters import access
from clusters.transport.shell import printable
from filebrowser.http import file_response
from jobs import actions, findings, output, terminal, wakeups
from jobs.models import Job, Task, Watch
from jobs.states import SCHEDULED, State

TABS = {
    "tasks": _("Tasks"),
    "stdout": _("Output"),
    "stderr": _("Errors"),
    "files": _("Files"),
    "script": _("Script"),
    "details": _("Details"),
}
ACTIONS = {"cancel": actions.cancel, "hold": actions.hold, "release": actions.release}
TASKS_A_PAGE = 100
STALE_FOR_AN_OPEN_PAGE = timedelta(seconds=20)


def own_job(request: HttpRequest, pk: str) -> Job:
    return get_object_or_404(signed_in(request).jobs.select_related("cluster", "registration__cluster"), pk=pk)


@vary_on_headers("HX-Request")
def job_page(request: HttpRequest, pk: str) -> HttpResponse:
    job = own_job(request, pk)
    tabs = {name: label for name, label in TABS.items() if name != "tasks" or job.is_array}
    tab = request.GET.get("tab", "")
    if tab not in tabs:
        tab = "tasks" if job.is_array else "stderr" if job.state == State.FAILED else "stdout"
    context = {"job": job, "tabs": tabs, "tab": tab, "task": _task(request, job)} | _tab_context(request, job, tab)
    context["findings"] = [findings.from_json(finding) for finding in job.findings]
    return render(request, "jobs/_tab.html" if "HX-Request" in request.headers else "jobs/job.html", context)


def status(request: HttpRequest, pk: str) -> HttpResponse:
    job = own_job(request, pk)
    has_moved = request.GET.get("state") != job.state
    if has_moved and job.state == State.FAILED and "tab=" not in request.headers.get("HX-Current-URL", ""):
        return HttpResponseClientRefresh()  # It opens on Errors.
    stale = Watch.objects.filter(
        pk=job.registration_id, problem="", checked_at__lt=timezone.now() - STALE_FOR_AN_OPEN_PAGE
    )
    if job.state in SCHEDULED and stale.update(next_action_at=timezone.now()):
        wakeups.poll_cluster(job.cluster_id)
    response = render(request, "jobs/_status.html", {"job": job, "is_update": True, "has_moved": has_moved})
    return trigger_client_event(response, "job-moved") if has_moved else response


def follow_output(request: HttpRequest, pk: str, stream: str) -> HttpResponse:
    """The end of the file, or with `offset` only what is new."""
    job = own_job(request, pk)
    task, offset = _task(request, job), _number(request, "offset")
    context: dict[str, Any] = {"job": job, "task": task, "stream": stream, "run": task or job, "offset": offset}
    try:
        glimpse = output.follow(job, task, stream, offset)
    except Problem as problem:
        context["problem"] = problem
    else:
        context["glimpse"] = glimpse
        if glimpse.excerpt:
            text, context["offset"] = glimpse.excerpt.text()
            context["offset"] -= text.endswith("\r")  # What it means depends on what follows.
            context["text"], context["rewrites"] = terminal.as_shown(text)
        if not glimpse.continues:
            return retarget(render(request, "jobs/_log.html", context), "#log-view")
    return render(request, "jobs/_log.html" if offset is None else "jobs/_log_more.html", context)


def download_output(request: HttpRequest, pk: str, stream: str) -> HttpResponseBase:
    job = own_job(request, pk)
    task = _task(request, job)
    if not job.scheduler_id:
        raise Http404
    return file_response(request, job.registration, output.source_of(job, task, stream))


def scheduler_record(request: HttpRequest, pk: str) -> HttpResponse:
    job, text = own_job(request, pk), ""
    if job.scheduler_id:
        with access.connect(job.registration) as connection:
            text = connection.run(f"{{ {job.adapter.record_command(job.ref)}\n}} | head -c {output.WINDOW}").text
    return render(request, "jobs/_record.html", {"text": text.strip()})


@require_POST
def act(request: HttpRequest, pk: str, action: str) -> HttpResponse:
    job = own_job(request, pk)
    try:
        ACTIONS[action](job)
    except Problem as problem:
        messages.error(request, problem.message)
    return redirect(job)


def _tab_context(request: HttpRequest, job: Job, tab: str) -> dict[str, Any]:
    if tab == "tasks":
        state = request.GET.get("state", "")
        tasks = job.tasks.filter(state=state) if state in State.values else job.tasks.all()
        return {"page": Paginator(tasks, TASKS_A_PAGE).get_page(request.GET.get("page"))}
    if tab == "script":
        return {"script": printable(bytes(job.script.content)), "attempt": job.attempts.last()}
    return {}


def _task(request: HttpRequest, job: Job) -> Task | None:
    if not job.is_array:
        return None
    index = _number(request, "task")
    return job.tasks.first() if index is None else get_object_or_404(job.tasks, index=index)


def _number(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 19 else None
