"""A job's own page, and the parts of it that follow the job."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers
from django_htmx.http import HttpResponseClientRefresh, retarget, trigger_client_event

from accounts.lookups import is_from_htmx, signed_in
from clusters.transport.shell import printable
from common.problems import Problem
from common.queries import whole_number
from filebrowser.transfer.http import file_response
from jobs import actions, escapes, explanations, output, wakeups
from jobs.diagnosis import remedies
from jobs.lookups import own_job
from jobs.models import Job, Task
from jobs.models.job import CONTINUE, RETRY
from jobs.planning import findings
from jobs.planning.submission import MAX_CONTINUATIONS
from jobs.review import follow_ups, records, usage
from jobs.states import SCHEDULED, State
from jobs.views import pacing

TABS = {
    "tasks": _("Tasks"),
    "stdout": _("Output"),
    "stderr": _("Errors"),
    "files": _("Files"),
    "script": _("Script"),
    "usage": _("Usage"),
    "details": _("Details"),
}
TASKS_A_PAGE = 100


@vary_on_headers("HX-Request")
def job_page(request: HttpRequest, pk: str) -> HttpResponse:
    job = own_job(request, pk)
    tabs = {name: TABS[name] for name in (*(["tasks"] if job.is_array else []), *job.behaviour.tabs)}
    tab = request.GET.get("tab", "")
    if tab not in tabs:
        tab = "stderr" if job.state == State.FAILED and next(iter(tabs)) == "stdout" else next(iter(tabs))
    try:
        task = _task(request, job)
    except Problem as problem:
        messages.error(request, problem.message)
        return redirect(reverse("job", args=[job.pk], query={"tab": "tasks"}))
    context = {
        "job": job,
        "tabs": tabs,
        "tab": tab,
        "task": task,
        "seconds": pacing.seconds_to_wait(job),
    } | _tab_context(request, job, tab)
    context["findings"] = [findings.from_json(finding) for finding in job.findings]
    if is_from_htmx(request):
        return render(request, "jobs/_tab.html", context)
    return render(request, "jobs/job.html", context | status_context(job))


def status(request: HttpRequest, pk: str) -> HttpResponse:
    if pacing.is_up_to_date(request):
        return HttpResponse(status=204)
    job = own_job(request, pk)
    has_moved = request.GET.get("state") != job.state
    is_on_first_tab = job.behaviour.has_output and "tab=" not in request.headers.get("HX-Current-URL", "")
    if has_moved and job.state == State.FAILED and is_on_first_tab:
        return HttpResponseClientRefresh()  # It opens on Errors.
    if job.state in SCHEDULED:
        wakeups.poll_if_stale(job.registration, pacing.fresh_for(job))
    response = render(request, "jobs/_status.html", status_context(job) | {"is_update": True, "has_moved": has_moved})
    return trigger_client_event(response, "job-moved") if has_moved else response


def follow_output(request: HttpRequest, pk: str, stream: str) -> HttpResponse:
    """The end of the file, or with `offset` only what is new."""
    job = own_job(request, pk)
    task, offset = _task(request, job), whole_number(request.GET.get("offset"))
    context: dict[str, Any] = {"job": job, "task": task, "stream": stream, "run": task or job, "offset": offset}
    context["seconds"], has_news = pacing.seconds_to_wait(job, task), False
    try:
        glimpse = output.follow(job, task, stream, offset)
    except Problem as problem:
        context["problem"] = problem
    else:
        context["glimpse"], has_news = glimpse, glimpse.has_news
        if glimpse.excerpt:
            text, context["offset"] = glimpse.excerpt.text()
            context["offset"] -= text.endswith("\r")  # What it means depends on what follows.
            context["text"], context["rewrites"] = escapes.as_shown(text)
        if has_news or context.get("text"):
            context["seconds"] = min(context["seconds"], 1 if has_news else pacing.SLOWEST_WHILE_IT_PRINTS)
    is_whole = offset is None or ("problem" not in context and not glimpse.continues)
    response = render(request, "jobs/_log.html" if is_whole else "jobs/_log_more.html", context)
    if has_news:
        trigger_client_event(response, "job-changed")
    return retarget(response, "#log-view") if is_whole else response


def download_output(request: HttpRequest, pk: str, stream: str) -> HttpResponseBase:
    job = own_job(request, pk)
    task = _task(request, job)
    if not job.scheduler_id:
        raise Http404
    return file_response(request, job.registration, output.source_of(job, task, stream))


def scheduler_record(request: HttpRequest, pk: str) -> HttpResponse:
    return render(request, "jobs/_record.html", {"record": records.of(own_job(request, pk))})


@require_POST
def act(request: HttpRequest, pk: str, action: str) -> HttpResponse:
    job = own_job(request, pk)
    try:
        actions.act(action, job)
    except Problem as problem:
        messages.error(request, problem.message)
    return redirect(job if signed_in(request).jobs.filter(pk=pk, is_removed=False).exists() else "monitoring")


@require_POST
def follow_up(request: HttpRequest, pk: str, kind: str) -> HttpResponse:
    job, times = own_job(request, pk), whole_number(request.POST.get("times", "1")) or 0
    try:
        if not 1 <= times <= MAX_CONTINUATIONS:
            raise Problem("invalid", _("A job can be continued 1 to %d times.") % MAX_CONTINUATIONS)
        return redirect(follow_ups.follow(job, kind, times - 1))
    except Problem as problem:
        messages.error(request, problem.message)
        return redirect(job)


def status_context(job: Job) -> dict[str, Any]:
    diagnosis = remedies.of_job(job)
    return {
        "job": job,
        "seconds": (seconds := pacing.seconds_to_wait(job)),
        "stamp": seconds == pacing.SLOWEST_SECONDS and job.state in SCHEDULED and pacing.stamp(),
        "seconds_left": max(0, job.request.get("walltime_seconds", 0) - (job.run_seconds or 0)),
        "waiting": explanations.why_waiting(job),
        "expected_start": explanations.expected_start(job),
        "diagnosis": diagnosis,
        "remedy_url": diagnosis
        and diagnosis.remedy
        and reverse("run-again", args=[job.pk], query=diagnosis.remedy.changes),
        "ran_out": job.ran_out_of_time,
        "can_continue": follow_ups.can_follow(job, CONTINUE),
        "can_retry": follow_ups.can_follow(job, RETRY),
        "follow_ups": () if job.is_active else job.follow_ups.filter(is_removed=False),
    }


def _tab_context(request: HttpRequest, job: Job, tab: str) -> dict[str, Any]:
    if tab == "tasks":
        state = request.GET.get("state", "")
        tasks = job.tasks.filter(state=state) if state in State.values else job.tasks.all()
        return {"page": Paginator(tasks, TASKS_A_PAGE).get_page(request.GET.get("page"))}
    if tab == "usage":
        return {"bars": usage.bars(job)}
    if tab == "script":
        return {"script": printable(bytes(job.script.content)), "attempt": job.attempts.last()}
    return {}


def _task(request: HttpRequest, job: Job) -> Task | None:
    if not job.is_array:
        return None
    wanted = request.GET.get("task", "").strip()
    task = (job.tasks.filter(index__in=[whole_number(wanted)]) if wanted else job.tasks).first()
    if task is None:
        values = {"task": wanted[:20], "indices": job.request["array"].partition("%")[0][:100]}
        raise Problem("no_such_task", _("This job has no task %(task)s. Its tasks are %(indices)s.") % values, 404)
    return task
