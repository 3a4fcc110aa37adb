from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.vary import vary_on_headers

from accounts.problems import Problem
from accounts.rest import signed_in
from clusters import access
from clusters.models import Registration
from clusters.views.registrations import own_registration
from filebrowser.http import IMAGE_TYPES, file_response, requested_path, zip_response
from filebrowser.listing import list_folder
from filebrowser.reading import Source, Span, read_excerpt

PAGE_SIZE = 200
PREVIEW_BYTES = 256 * 1024
MODES = ("page", "picker", "job")  # Where the browser is shown.


def home(request: HttpRequest) -> HttpResponse:
    registration = Registration.objects.active().filter(user=signed_in(request)).first()
    return redirect("browse", registration.cluster.name) if registration else redirect("register")


@vary_on_headers("HX-Request")
def browse(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    folder, dotfiles = requested_path(request, registration), "dotfiles" in request.GET
    mode = request.GET.get("mode") if request.GET.get("mode") in MODES else "page"
    context: dict[str, Any] = {
        "registration": registration,
        "folder": folder,
        "trail": [*reversed(folder.parents), folder],
        "mode": mode,
        "dotfiles": dotfiles,
        "options": ("" if mode == "page" else f"&mode={mode}") + ("&dotfiles" if dotfiles else ""),
    }
    try:
        with access.connect(registration) as connection:
            listing = list_folder(connection, folder, dotfiles=dotfiles)
        context["page"] = Paginator(listing, PAGE_SIZE).get_page(request.GET.get("page"))
    except Problem as problem:
        context["problem"] = problem
    if "HX-Request" in request.headers:
        return render(request, "filebrowser/_browser.html", context)
    context["registrations"] = Registration.objects.active().filter(user=registration.user_id)
    return render(request, "filebrowser/page.html", context)


def preview(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    path = requested_path(request, registration)
    is_image = path.suffix.lower() in IMAGE_TYPES
    with access.connect(registration) as connection:
        excerpt = read_excerpt(connection, Source(path), Span(0, 0 if is_image else PREVIEW_BYTES))
    context = {"cluster": cluster, "part": excerpt.part, "is_image": is_image, "is_binary": excerpt.is_binary}
    return render(request, "filebrowser/_preview.html", context | {"text": excerpt.text()[0]})


def download(request: HttpRequest, cluster: str) -> HttpResponseBase:
    registration = own_registration(request, cluster)
    return file_response(request, registration, Source(requested_path(request, registration)))


def download_folder(request: HttpRequest, cluster: str) -> HttpResponseBase:
    registration = own_registration(request, cluster)
    return zip_response(request, registration, requested_path(request, registration))
