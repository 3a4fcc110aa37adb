"""A job's own page, and the parts of it that follow the job."""

from typing import Any

from django.contrib import messages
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
from jobs import actions, chains, escapes, explanations, output, pacing
from jobs.diagnosis import remedies
from jobs.forms.follow_up import LabelsForm, PatternsForm
from jobs.lookups import own_job
from jobs.models import Job, Task
from jobs.models.job import CONTINUE, RETRY
from jobs.planning import findings
from jobs.results import pages, table
from jobs.review import dependants, follow_ups, records, usage
from jobs.states import State
from jobs.use import alerts

TABS = {
    "tasks": _("Tasks"),
    "stdout": _("Output"),
    "stderr": _("Errors"),
    "results": _("Results"),
    "files": _("Files"),
    "script": _("Script"),
    "usage": _("Usage"),
    "details": _("Details"),
}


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
        if elsewhere := chains.rows(job).filter(index__in=[whole_number(request.GET["task"].strip())]).first():
            return redirect(reverse("job", args=[elsewhere.job_id], query=request.GET))
        messages.error(request, problem.message)
        return redirect(reverse("job", args=[job.pk], query={"tab": "tasks"}))
    context = {
        "job": job,
        "tabs": tabs,
        "tab": tab,
        "task": task,
        "seconds": pacing.seconds_to_wait(job),
    } | _tab_context(request, job, task, tab)
    context["findings"] = [findings.from_json(finding) for finding in job.findings]
    if is_from_htmx(request):
        return render(request, "jobs/_tab.html", context)
    pacing.note_viewer(job)
    context["labels_form"] = LabelsForm(initial={"tags": [str(tag) for tag in job.tags.all()], "note": job.note})
    return render(request, "jobs/job.html", context | status_context(job))


def status(request: HttpRequest, pk: str) -> HttpResponse:
    job = own_job(request, pk)
    has_moved = request.GET.get("state") != job.state
    is_on_first_tab = job.behaviour.has_output and "tab=" not in request.headers.get("HX-Current-URL", "")
    if has_moved and job.state == State.FAILED and is_on_first_tab:
        return HttpResponseClientRefresh()  # It opens on Errors.
    if "X-Pushed" not in request.headers:
        pacing.note_viewer(job)
    response = render(request, "jobs/_status.html", status_context(job) | {"is_update": True, "has_moved": has_moved})
    return trigger_client_event(response, "job-moved") if has_moved else response


def follow_output(request: HttpRequest, pk: str, stream: str) -> HttpResponse:
    """The end of the file, or with `offset` only what is new."""
    job = own_job(request, pk)
    task, offset = _task(request, job), whole_number(request.GET.get("offset"))
    context: dict[str, Any] = {"job": job, "task": task, "stream": stream, "run": task or job, "offset": offset}
    context["seconds"] = pacing.seconds_to_wait(job, task)
    try:
        glimpse = output.follow(job, task, stream, offset)
    except Problem as problem:
        context["problem"] = problem
    else:
        context["glimpse"] = glimpse
        if glimpse.excerpt:
            text, context["offset"] = glimpse.excerpt.text()
            context["offset"] -= text.endswith("\r")  # What it means depends on what follows.
            context["text"], context["rewrites"] = escapes.as_shown(text)
        if context.get("text"):
            context["seconds"] = min(context["seconds"], pacing.SLOWEST_WHILE_IT_PRINTS)
    is_whole = offset is None or ("problem" not in context and not glimpse.continues)
    response = render(request, "jobs/_log.html" if is_whole else "jobs/_log_more.html", context)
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
    outcomes = actions.ACTIONS[action](actions.with_their_chains(action, [job]))
    for message in {problem.message for problem in outcomes.values() if problem}:
        messages.error(request, message)
    return redirect(job if signed_in(request).jobs.filter(pk=pk, is_removed=False).exists() else "monitoring")


def status_context(job: Job) -> dict[str, Any]:
    diagnosis, members = remedies.of_job(job), list(chains.members(job))
    counts = chains.task_counts([job])[chains.first_id(job)] if job.is_array and len(members) > 1 else None
    return {
        "job": job,
        "seconds": pacing.seconds_to_wait(job),
        "seconds_left": max(0, job.request.get("walltime_seconds", 0) - (job.run_seconds or 0)),
        "waiting": explanations.why_waiting(job),
        "expected_start": explanations.expected_start(job),
        "diagnosis": diagnosis,
        "remedy_url": _remedy_url(job, diagnosis),
        "alerts": [alerts.sentence(alert) for alert in job.alerts],
        "is_unfinished": job.is_unfinished,
        "can_continue": follow_ups.can_follow(job, CONTINUE),
        "resumes": job.state != State.COMPLETED and _runs_a_workflow(job),
        "can_retry": follow_ups.can_follow(job, RETRY) and (job.is_array or job.state != State.COMPLETED),
        "follow_ups": [each for each in members if each.previous_id == job.pk and not each.is_removed],
        "runs": members if len(members) > 1 else (),
        "chain_counts": counts,
        "chain_is_active": any(each.is_active for each in members),
    }


def _runs_a_workflow(job: Job) -> bool:
    return "workflow" in job.field_values and hasattr(job, "workflow_run")


def _remedy_url(job: Job, diagnosis: remedies.Worded | None) -> str | None:
    """Where something depends on the job, or other tasks or steps have their results, it goes on in its chain."""
    if not (diagnosis and diagnosis.remedy):
        return None
    query: dict[str, Any] = diagnosis.remedy.changes
    if job.is_array:
        alike = job.tasks.filter(is_replaced=False, state=job.state).values_list("index", "diagnosis")
        query |= {"task": [index for index, found in alike if found and found["code"] == diagnosis.code]}
        return reverse("retry", args=[job.pk], query=query) if query["task"] else None
    is_needed = _runs_a_workflow(job) or chains.dependencies_on(job).exists() or dependants.follow_by_default(job)
    return reverse("retry" if is_needed and job.behaviour.can_go_on else "run-again", args=[job.pk], query=query)


def _tab_context(request: HttpRequest, job: Job, task: Task | None, tab: str) -> dict[str, Any]:
    if tab in ("tasks", "results"):
        context: dict[str, Any] = {"patterns_form": PatternsForm(initial={"result_patterns": job.result_patterns})}
        if tab == "results":
            return context | pages.of_run(job, task)
        own: dict[str, Any] = {"is_own": True, "counts": chains.task_counts([job]).get(chains.first_id(job))}
        own["export_url"] = reverse("export-results", args=[job.pk])
        return context | own | pages.of_table(table.of_chain(job), [job], request.GET)
    if tab == "usage":
        return {"bars": usage.bars(job)} | pages.of_use(job, task)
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
