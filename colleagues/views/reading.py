"""A reader's pages."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.lookups import is_from_htmx, signed_in
from clusters import access
from clusters.models import Registration
from colleagues import lending, readers, runs
from colleagues.files import remote
from colleagues.models import Share
from colleagues.screens import Screen
from common.problems import Problem
from common.queries import whole_number
from filebrowser.browse.reading import Span, read_excerpt
from filebrowser.problems import FileProblem
from jobs import chains, escapes, output
from jobs.forms import from_template
from jobs.models import Job, Task, Template
from jobs.results import export, pages, pictures
from jobs.review import usage
from jobs.views.job import TABS
from jobs.views.submit import filled_form
from pipelines import graph, progress
from pipelines.models import Pipeline
from workflows import progress as workflow_progress

OF_ONE_RUN = ("results", "usage", *output.STREAMS)


def item(request: HttpRequest, pk: str, step: str = "") -> HttpResponse:
    share, reader = readers.find(signed_in(request), pk)
    if not is_from_htmx(request):
        share.opened_by.add(signed_in(request))
    if share.template and not step:
        return _form(request, share, share.template, reader)
    if share.pipeline and not step:
        return _pipeline(request, share, share.pipeline)
    return _job(request, share, step, reader)


def export_results(request: HttpRequest, pk: str, step: str = "") -> HttpResponse:
    share = readers.find(signed_in(request), pk)[0]
    return export.csv_response(pages.chosen_rows(Screen.of(share).table_of(runs.job_of(share, step)), request.GET))


def job_pictures(request: HttpRequest, pk: str, step: str = "") -> HttpResponse:
    share, reader = readers.find(signed_in(request), pk)
    job = runs.job_of(share, step)
    return render(request, "results/_pictures.html", {"job": job, "pictures": pictures.of(job, reader)})


def _form(request: HttpRequest, share: Share, template: Template, reader: Registration) -> HttpResponse:
    copy = lending.copy_for(template, reader)
    if copy.application is None:
        raise Problem("no_application", _("Its application no longer exists."), 409)
    words = _("This form is filled from “%(title)s”, by %(owner)s. The job runs as you, so read it before you submit.")
    messages.info(request, words % {"title": template, "owner": share.registration.login})
    for remark in lending.remarks(template, reader):
        messages.warning(request, remark)
    return filled_form(request, copy.application, from_template.initial_values(copy))


def _pipeline(request: HttpRequest, share: Share, pipeline: Pipeline) -> HttpResponse:
    found, screen = progress.of(pipeline), Screen.of(share)
    context = {"share": share, "progress": found, "graph": graph.lay_out(found.steps)}
    context["rows"] = [(step, screen.results(step.job.results)) for step in found.steps]
    context["steps_at"] = f"{share.get_absolute_url()}steps/"
    return render(request, "colleagues/pipeline.html", context)


def _job(request: HttpRequest, share: Share, step: str, reader: Registration) -> HttpResponse:
    job, route = runs.job_of(share, step), [share.pk, *filter(None, [step])]
    tabs, run, screen = _tabs(job), runs.workflow_of(job), Screen.of(share)
    tab = wanted if (wanted := request.GET.get("tab", "")) in tabs else next(iter(tabs))
    ran, task = runs.run_of(job, whole_number(request.GET.get("task", "").strip()) if job.is_array else None)
    counts = chains.task_counts([job]).get(chains.first_id(job))
    context: dict[str, Any] = {
        "share": share,
        "step": step,
        "job": ran if tab in OF_ONE_RUN else job,
        "latest": job,
        "task": task,
        "tabs": tabs,
        "tab": tab,
        "counts": counts,
        "state": chains.state_of(counts) if counts else job.state,
        "diagnosis": None if job.is_array else runs.diagnosis_of(job),
        "is_final": not any(each.is_active for each in chains.members(job)) and (not run or run.is_final),
        "export_url": reverse("export-shared", args=route),
        "pictures_url": reverse("shared-pictures", args=route),
    }
    if tab == "tasks":
        context |= pages.of_table(screen.table_of(job), [job], request.GET)
        context["charts"] = screen.charts(context["charts"])
        for row, _cells in context["rows"]:
            row.diagnosis = runs.without_quotes(row.diagnosis)
    elif tab == "results":
        context |= pages.of_run(ran, task)
        context |= {"sources": screen.sources(context["sources"]), "charts": screen.charts(context["charts"])}
    elif tab == "steps" and run:
        context["progress"] = workflow_progress.of(run)
    elif tab == "files":
        context["has_other_jobs"] = job.directory in runs.folders_with_other_jobs(share)
    elif tab == "usage":
        context |= pages.of_use(ran, task) | {"bars": usage.bars(ran)}
    elif tab == "script":
        context["script"] = runs.script_of(job)
    elif tab in output.STREAMS:
        context |= _output(ran, task, tab, reader)
    context["is_behind"] = bool(context.pop("reading_problem", None))  # Its words are for the owner.
    return render(request, "colleagues/job.html", context)


def _tabs(job: Job) -> dict[str, Any]:
    names = ["tasks"] * job.is_array + ["results"] + [name for name in job.behaviour.tabs if name != "details"]
    if runs.workflow_of(job):
        return {"steps": _("Steps")} | {name: TABS[name] for name in names if name != "script"}
    return {name: TABS[name] for name in names}


def _output(job: Job, task: Task | None, stream: str, reader: Registration) -> dict[str, Any]:
    if not (job.scheduler_id and (task or job).started_at):
        return {}
    try:
        with access.connect(reader) as connection:
            span = Span(-output.WINDOW, output.WINDOW)
            try:
                excerpt = read_excerpt(connection, runs.output_of(job, task, stream), span).from_a_whole_character()
            except FileProblem as problem:
                if problem.code == "permission_denied":
                    return {"is_closed": True, "can_be_granted": remote.has_acl_tools(connection)}
                return {} if problem.code == "not_found" else {"problem": problem}
    except Problem as problem:
        return {"problem": problem}
    return {"part": excerpt.part, "text": escapes.as_shown(excerpt.text()[0])[0]}
