"""One file: shown, followed, edited or downloaded."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _
from django_htmx.http import reswap, retarget

from clusters import access
from clusters.lookups import own_registration
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from common.problems import Problem
from common.queries import whole_number
from filebrowser.browse import tables
from filebrowser.browse.reading import Excerpt, Source, Span, read_excerpt
from filebrowser.transfer import http
from filebrowser.views.selecting import selected_paths

WINDOW = 256 * 1024
MAX_EDITED_BYTES = 16 * 2**20


def preview(request: HttpRequest, cluster: str) -> HttpResponse:
    """`view` is `start` or `end` for the text, whatever else the file could be shown as.

    With `shown`, the page asks whether that version still holds, and an empty answer closes the preview.
    """
    registration = own_registration(request, cluster)
    path, view = http.requested_path(request, registration), request.GET.get("view", "")
    suffix = path.suffix.lower()
    rich_view = "image" if suffix in http.IMAGE_TYPES else "frame" if suffix in http.FRAMED_TYPES else ""
    rich_view = "table" if suffix in tables.SUFFIXES else rich_view
    view = view if view in ("start", "end") else rich_view or "start"
    try:
        excerpt = _read(registration, path, Span(-WINDOW if view == "end" else 0, WINDOW))
    except Problem as problem:
        if "shown" in request.GET and problem.code in ("not_found", "not_a_folder", "not_a_file"):
            return HttpResponse()
        raise
    part = excerpt.part
    if request.GET.get("shown") == part.version:
        return HttpResponse(status=204)
    context = _text_context(cluster, excerpt) | {
        "rich_view": rich_view,
        "is_pdf": suffix == ".pdf",
        "is_binary": excerpt.is_binary or suffix == ".pdf",
        "follows": view == "end" and "follow" in request.GET,
        "can_edit": part.size <= MAX_EDITED_BYTES,
    }
    if view == "table":
        rows = tables.rows_in(excerpt.data, is_whole=part.count == part.size)
        width = max(map(len, rows), default=0)
        is_cut = part.count < part.size or len(rows) == tables.MAX_ROWS or width == tables.MAX_COLUMNS
        context |= {"rows": rows, "width": width, "is_cut": is_cut}
        view = view if rows else "start"
    return render(request, "filebrowser/_preview.html", context | {"view": view})


def more_text(request: HttpRequest, cluster: str) -> HttpResponse:
    """What comes `before` an offset, or `after` it."""
    registration = own_registration(request, cluster)
    path, direction = http.requested_path(request, registration), "before" if "before" in request.GET else "after"
    offset = whole_number(request.GET.get(direction)) or 0
    span = Span(max(0, offset - WINDOW), min(offset, WINDOW)) if direction == "before" else Span(offset, WINDOW)
    follows = "follow" in request.GET
    try:
        excerpt = _read(registration, path, span)
    except Problem as problem:  # What asked stays in the page, and so can ask again.
        return reswap(retarget(render(request, "_problem.html", {"problem": problem}), "#text-problem"), "innerHTML")
    if follows and not 0 <= excerpt.part.size - offset <= WINDOW:  # It has shrunk, or grows faster than anyone reads.
        context = _text_context(cluster, _read(registration, path, Span(-WINDOW, WINDOW)))
        return retarget(render(request, "filebrowser/_text.html", context | {"view": "end", "follows": True}), "#text")
    context = _text_context(cluster, excerpt) | {"direction": direction, "follows": follows}
    return render(request, "filebrowser/_more_text.html", context)


def edit(request: HttpRequest, cluster: str) -> HttpResponse:
    """The page's script reads and writes the bytes through the API."""
    registration = own_registration(request, cluster)
    excerpt = _read(registration, http.requested_path(request, registration), Span(0, WINDOW))
    if excerpt.part.size > MAX_EDITED_BYTES:
        raise Problem("too_large", _("The editor takes files of up to %s.") % filesizeformat(MAX_EDITED_BYTES), 413)
    if excerpt.is_binary:
        raise Problem("binary", _("This is not a text file, or is in UTF-16, so it cannot be edited here."))
    return render(request, "filebrowser/edit.html", {"cluster": cluster, "path": excerpt.part.path})


def download(request: HttpRequest, cluster: str) -> HttpResponseBase:
    registration = own_registration(request, cluster)
    return http.file_response(request, registration, Source(http.requested_path(request, registration)))


def framed(request: HttpRequest, cluster: str) -> HttpResponseBase:
    registration = own_registration(request, cluster)
    return http.framed_response(request, registration, http.requested_path(request, registration))


def download_zip(request: HttpRequest, cluster: str) -> HttpResponseBase:
    registration = own_registration(request, cluster)
    if request.method == "POST":
        return http.selection_response(request, registration, selected_paths(request, registration))
    return http.folder_response(request, registration, http.requested_path(request, registration))


def _read(registration: Registration, path: RemotePath, span: Span) -> Excerpt:
    with access.connect(registration) as connection:
        return read_excerpt(connection, Source(path), span)


def _text_context(cluster: str, excerpt: Excerpt) -> dict[str, Any]:
    excerpt = excerpt.from_a_whole_character()
    text, end = excerpt.text()
    part = excerpt.part
    return {"cluster": cluster, "part": part, "text": text, "end": end, "has_more": part.start + part.count < part.size}
