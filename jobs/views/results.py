"""Comparing jobs, exporting a table, a job's pictures, and its labels."""

from contextlib import suppress
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from accounts.lookups import is_from_htmx, signed_in
from jobs.forms.follow_up import LabelsForm, PatternsForm
from jobs.history import labels
from jobs.lookups import own_job
from jobs.models import Job
from jobs.results import comparing, export, pages, pictures, table


@vary_on_headers("HX-Request")
def compare(request: HttpRequest) -> HttpResponse:
    jobs = _named_jobs(request)
    context = {"jobs": jobs, "export_url": reverse("export-comparison"), "is_own": True}
    context |= pages.of_table(comparing.table_of(jobs), jobs, request.GET)
    if is_from_htmx(request):
        return render(request, "results/_comparison.html", context)
    return render(request, "results/compare.html", context | {"differences": comparing.differences(jobs)})


def export_comparison(request: HttpRequest) -> HttpResponse:
    return export.csv_response(pages.chosen_rows(comparing.table_of(_named_jobs(request)), request.GET))


def export_results(request: HttpRequest, pk: str) -> HttpResponse:
    return export.csv_response(pages.chosen_rows(table.of_chain(own_job(request, pk)), request.GET))


def job_pictures(request: HttpRequest, pk: str) -> HttpResponse:
    job = own_job(request, pk)
    return render(request, "results/_pictures.html", {"job": job, "pictures": pictures.of(job)})


@require_POST
def change_labels(request: HttpRequest, pk: str) -> HttpResponse:
    job, has_patterns = own_job(request, pk), "result_patterns" in request.POST
    form = PatternsForm(request.POST) if has_patterns else LabelsForm(request.POST)
    if not form.is_valid():
        return render(request, "jobs/labels.html", {"job": job, "form": form})
    labels.change(job, **form.cleaned_data)
    return redirect(
        reverse("job", args=[job.pk], query={"tab": "results"} if has_patterns and not job.is_array else {})
    )


def _named_jobs(request: HttpRequest) -> list[Job]:
    ids = []
    for text in request.GET.getlist("jobs")[: comparing.MAX_JOBS + 1]:
        with suppress(ValueError):
            ids.append(UUID(text))
    return comparing.one_of_each_chain(signed_in(request).jobs.filter(pk__in=ids, is_removed=False))
