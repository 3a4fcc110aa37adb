"""A folder: on the Files page, in the submit form's picker, on a job's page, and as a destination."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.defaultfilters import filesizeformat
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from accounts.lookups import is_from_htmx, signed_in
from clusters.lookups import own_registration
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import encode
from common.problems import Problem
from filebrowser.browse import places
from filebrowser.browse.listing import SORT_CHOICES, Entry, Listing, Query, describe
from filebrowser.browse.sizes import measure
from filebrowser.paths import MAX_SELECTED, valid_path
from filebrowser.transfer.http import requested_path

PAGE_SIZE = 100
MODES = ("page", "picker", "job", "destination")
WITH_DETAILS = ("page", "job")
COLUMNS = {
    "name": _("Name"),
    "size": _("Size"),
    "modified": _("Modified"),
    "mode": _("Permissions"),
    "owner": _("Owner"),
}


def home(request: HttpRequest) -> HttpResponse:
    registration = Registration.objects.active().filter(user=signed_in(request)).first()
    return redirect("browse", registration.cluster.name) if registration else redirect("register")


@never_cache  # Or Back would show files that have gone.
@vary_on_headers("HX-Request")
def browse(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    folder, query = requested_path(request, registration), query_in(request.GET)
    mode = request.GET["mode"] if request.GET.get("mode") in MODES else "page"
    if "go" in request.GET:
        return _go_to(request, registration, folder, query, mode)
    query = replace(query, folders_only=mode == "destination")
    all_places = places.places_of(registration)
    context: dict[str, Any] = {
        "registration": registration,
        "folder": folder,
        "trail": [*reversed(folder.parents), folder],
        "places": all_places,
        "is_bookmarked": any(place.kind == "bookmark" and place.path == folder for place in all_places),
        "mode": mode,
        "has_details": mode in WITH_DETAILS,
        "opened": request.GET.get("open") and RemotePath.from_text(request.GET["open"]).ref,
        "query": query,
        "columns": _columns(query),
        "max_selected": MAX_SELECTED,
        "options": _options(Query(query.sort, dotfiles=query.dotfiles), mode),  # What stays from folder to folder.
        "view": _options(query, mode),
        "unsorted_view": _options(Query("name", query.filter, query.search, query.dotfiles), mode),
        "dotfiles_view": _options(Query(query.sort, query.filter, query.search, not query.dotfiles), mode),
    }
    try:
        listing = Listing(registration, folder, query)
        page = Paginator(listing, PAGE_SIZE).get_page(request.GET.get("page"))
        context |= {"listing": listing, "page": page, "rows": [*_rows(page.object_list, cluster, mode)]}
    except Problem as problem:
        context["problem"] = problem
    if is_from_htmx(request):
        return render(request, "filebrowser/_browser.html", context)
    context["registrations"] = Registration.objects.active().filter(user=registration.user_id)
    return render(request, "filebrowser/page.html", context)


@require_POST
def bookmark(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    change = places.remove_bookmark if "remove" in request.POST else places.add_bookmark
    change(registration, requested_path(request, registration))
    return redirect(f"{reverse('browse', args=[cluster])}?{request.META['QUERY_STRING']}")


def size(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    return render(
        request, "filebrowser/_size.html", {"size": measure(registration, [requested_path(request, registration)])}
    )


def query_in(values: QueryDict) -> Query:
    sort = values["sort"] if values.get("sort") in SORT_CHOICES else "name"
    text = values.get("filter", "").replace("\0", "").strip()[:255]
    return Query(str(sort), text, "below" in values, "dotfiles" in values)


def _go_to(
    request: HttpRequest, registration: Registration, folder: RemotePath, query: Query, mode: str
) -> HttpResponse:
    """A path as it was typed or pasted: from the folder that is open, if relative. A file opens in its folder."""
    typed = RemotePath.from_text(request.GET["go"].strip())
    path = valid_path(registration.resolve(typed) if typed.parts[:1] == ("~",) else folder / typed)
    while path.name == ".." and path.parent.name != "..":
        path = path.parent.parent
    url = f"{reverse('browse', args=[registration.cluster.name])}?path="
    options = _options(Query(query.sort, dotfiles=query.dotfiles), mode)
    found = describe(registration, path.parent, [encode(path.name)]) if path.name else []
    if not found or found[0].opens_as == "directory":
        return redirect(url + path.ref + options)
    return redirect(f"{url}{path.parent.ref}{options}&{urlencode({'filter': path.display_name, 'open': path.ref})}")


def _options(query: Query, mode: str) -> str:
    values = {
        "mode": mode != "page" and mode,
        "sort": query.sort != "name" and query.sort,
        "filter": query.filter,
        "below": query.search and "1",
        "dotfiles": query.dotfiles and "1",
    }
    return "".join(f"&{urlencode({name: value})}" for name, value in values.items() if value)


def _rows(entries: Iterable[Entry], cluster: str, mode: str) -> Iterator[dict[str, object]]:
    """Ready-made text, since a template takes several times as long to fetch and format each cell."""
    download, preview, measure = (reverse(name, args=[cluster]) for name in ("download", "preview", "folder-size"))
    select, actions = str(_("Select")), str(_("Actions"))
    for entry in entries:
        name, ref = entry.label, entry.ref
        yield {
            "name": name,
            "ref": ref,
            "opens_as": entry.opens_as,
            "target": entry.target,
            "size": filesizeformat(entry.size) if entry.type == "file" else "",
            "modified": entry.modified.isoformat(),
            "permissions": entry.permissions,
            "owner": entry.owner,
            "download": f"{download}?path={ref}",
            "preview": mode in WITH_DETAILS and entry.opens_as == "file" and f"{preview}?path={ref}",
            "measure": entry.type == "directory" and f"{measure}?path={ref}",
            "select": mode == "page" and f"{select}: {name}",
            "actions": mode == "page" and f"{actions}: {name}",
            "dragged": mode == "picker" and entry.opens_as != "other" and entry.path.display,
        }


def _columns(query: Query) -> list[dict[str, Any]]:
    """Sizes and times are wanted largest and newest first."""
    columns = []
    for name, title in COLUMNS.items():
        order = {name: "ascending", f"-{name}": "descending"}.get(query.sort)
        descends = order == "ascending" or (order is None and name in ("size", "modified"))
        columns.append({"name": name, "title": title, "order": order, "next": f"-{name}" if descends else name})
    return columns
