"""Remote paths in requests, and users' bytes in requests and responses. Pages and the API share these."""

from collections.abc import Generator, Iterator, Sequence
from urllib.parse import parse_qs

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from accounts.lookups import is_from_htmx
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from common.problems import Problem
from filebrowser.browse.listing import look_at
from filebrowser.browse.reading import Download, Source, Span
from filebrowser.paths import common_folder, selection, valid_path
from filebrowser.transfer.archive import zip_folder, zip_name, zip_selection

CHUNK = 2**18
IMAGE_TYPES = {
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}
# A report may run its own scripts, but in no origin and with no network. Browsers show no PDF in a sandbox.
HTML = (
    "text/html; charset=utf-8",
    "sandbox allow-scripts; default-src 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'none'",
)
FRAMED_TYPES = {".html": HTML, ".htm": HTML, ".pdf": ("application/pdf", "default-src 'none'; object-src 'self'")}


def requested_paths(request: HttpRequest, registration: Registration) -> list[RemotePath]:
    # Latin-1 keeps every byte. request.GET would replace those that are not UTF-8.
    texts = parse_qs(request.META.get("QUERY_STRING", ""), encoding="latin-1").get("path", [""])
    return [valid_path(registration.resolve(RemotePath.from_bytes(text.encode("latin-1")))) for text in texts]


def requested_path(request: HttpRequest, registration: Registration) -> RemotePath:
    return requested_paths(request, registration)[-1]


def body_size(request: HttpRequest) -> int:
    length = request.headers.get("Content-Length") or "0"
    # Without a length, a body that was cut short could not be told from a whole one.
    if "Transfer-Encoding" in request.headers or not length.isdecimal():
        raise Problem("length_required", _("Send the file with a Content-Length header."), 411)
    return int(length)


def body(request: HttpRequest) -> Iterator[bytes]:
    try:
        while chunk := request.read(CHUNK):
            yield chunk
    except OSError:  # The client has gone. The cluster counts the bytes.
        return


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


def framed_response(request: HttpRequest, registration: Registration, path: RemotePath) -> HttpResponseBase:
    """A PDF or a page, to show in a frame. Anything else stays an attachment."""
    response = file_response(request, registration, Source(path))
    if (framed := FRAMED_TYPES.get(path.suffix.lower())) and response.streaming:
        response["Content-Type"], response["Content-Security-Policy"] = (
            framed[0],
            f"{framed[1]}; frame-ancestors 'self'",
        )
        response["Content-Disposition"] = response["Content-Disposition"].replace("attachment", "inline", 1)
        response["X-Frame-Options"] = "SAMEORIGIN"
    return response


def folder_response(request: HttpRequest, registration: Registration, folder: RemotePath) -> HttpResponseBase:
    return _zip_response(request, zip_folder(registration, folder), folder)


def selection_response(
    request: HttpRequest, registration: Registration, paths: Sequence[RemotePath]
) -> HttpResponseBase:
    paths = selection(paths)
    if len(paths) == 1 and look_at(registration, paths[0]).type == "directory":
        return folder_response(request, registration, paths[0])
    return _zip_response(request, zip_selection(registration, paths), common_folder(paths))


def _zip_response(request: HttpRequest, chunks: Generator[bytes, None, None], folder: RemotePath) -> HttpResponseBase:
    _refuse_htmx(request)
    next(chunks)
    return _as_attachment(StreamingHttpResponse(chunks, "application/zip"), f"{zip_name(folder)}.zip")


def _refuse_htmx(request: HttpRequest) -> None:
    if is_from_htmx(request):  # htmx would put the bytes into the page, as markup.
        raise Problem("not_for_htmx", _("A file cannot be loaded into a page."))


def _as_attachment(response: HttpResponseBase, name: str) -> HttpResponseBase:
    harmless = "".join(letter if letter.isprintable() else "_" for letter in name)
    response["Content-Disposition"] = content_disposition_header(True, harmless) or "attachment"
    response["Content-Security-Policy"] = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
    response["Cache-Control"] = "private, no-cache"
    response["X-Accel-Buffering"] = "no"  # Or nginx would copy it to its own disk.
    return response
