"""Stage folders, by size and age."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.vary import vary_on_headers

from accounts.lookups import is_from_htmx, signed_in
from clusters.lookups import own_registration
from clusters.models import Registration
from common.problems import Problem
from filebrowser.paths import given_path, selection
from jobs.history import folders

PAGE_SIZE = 100


@vary_on_headers("HX-Request")
def stage_folders(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    if request.method == "POST":
        return _delete(request, registration)
    if not is_from_htmx(request):  # Measuring can take a while.
        registrations = Registration.objects.active().filter(user=signed_in(request))
        return render(request, "jobs/folders.html", {"registration": registration, "registrations": registrations})
    found, is_complete = folders.measure(registration, by_age=request.GET.get("sort") == "age")
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    jobs = folders.jobs_in(registration, [folder.path for folder in page])
    context = {
        "registration": registration,
        "page": page,
        "rows": [(folder, jobs.get(folder.path)) for folder in page],
        "total": sum(folder.size for folder in found),
        "is_complete": is_complete,
    }
    return render(request, "jobs/_folders.html", context)


def _delete(request: HttpRequest, registration: Registration) -> HttpResponse:
    try:
        paths = selection(given_path(text, registration) for text in request.POST.getlist("paths"))
        is_under_way = folders.delete(registration, paths).is_active
    except Problem as problem:
        messages.error(request, problem.message)
    else:
        messages.success(
            request, _("They are being deleted. Files shows how far it is.") if is_under_way else _("Deleted.")
        )
    return redirect(request.get_full_path())
