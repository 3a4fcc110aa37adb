"""Remote paths in requests, and users' bytes in responses. Pages and the API share these."""

from urllib.parse import parse_qs

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from accounts.problems import Problem
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import encode
from filebrowser.archive import zip_folder, zip_name
from filebrowser.reading import Download, Source, Span

MAX_PATH_BYTES = 4095
IMAGE_TYPES = {
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}


def valid_path(path: RemotePath) -> RemotePath:
    if "\0" in str(path) or len(encode(str(path))) > MAX_PATH_BYTES:
        raise Problem("bad_path", _("A path has at most %d bytes, none of them NUL.") % MAX_PATH_BYTES)
    return path


def requested_path(request: HttpRequest, registration: Registration) -> RemotePath:
    # Latin-1 keeps every byte. request.GET would replace those that are not UTF-8.
    text = parse_qs(request.META.get("QUERY_STRING", ""), encoding="latin-1").get("path", [""])[-1]
    return valid_path(registration.resolve(RemotePath.from_bytes(text.encode("latin-1"))))


def file_response(request: HttpRequest, registration: Registration, source: Source) -> HttpResponseBase:
    _refuse_htmx(request)
    span = Span.from_header(request.headers.get("Range", ""), request.headers.get("If-Range", ""))
    download = Download(registration, source, span or Span())
    part = download.part
    is_partial = span is not None and span.if_version in ("", part.version)
    if is_partial and not part.count and part.size + part.start > 0:  # An empty file from 0 is just empty.
        download.close()
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{part.size}"})
    content_type = IMAGE_TYPES.get(part.path.suffix.lower(), "application/octet-stream")
    response = StreamingHttpResponse(download, content_type)
    response["Content-Length"], response["Accept-Ranges"], response["ETag"] = part.count, "bytes", f'"{part.version}"'
    if is_partial and part.count:
        response.status_code = 206
        response["Content-Range"] = f"bytes {part.start}-{part.start + part.count - 1}/{part.size}"
    return _as_attachment(response, part.path.display_name)


def zip_response(request: HttpRequest, registration: Registration, folder: RemotePath) -> HttpResponseBase:
    _refuse_htmx(request)
    chunks = zip_folder(registration, folder)
    next(chunks)
    return _as_attachment(StreamingHttpResponse(chunks, "application/zip"), f"{zip_name(folder)}.zip")


def _refuse_htmx(request: HttpRequest) -> None:
    if "HX-Request" in request.headers:  # htmx would put the bytes into the page, as markup.
        raise Problem("not_for_htmx", _("A file cannot be loaded into a page."))


def _as_attachment(response: HttpResponseBase, name: str) -> HttpResponseBase:
    harmless = "".join(letter if letter.isprintable() else "_" for letter in name)
    response["Content-Disposition"] = content_disposition_header(True, harmless) or "attachment"
    response["Content-Security-Policy"] = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
    response["Cache-Control"] = "private, no-cache"
    return response
