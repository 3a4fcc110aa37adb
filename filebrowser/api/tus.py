"""Resumable uploads by the tus protocol 1.0.0, with its extensions creation, termination and expiration."""

import base64
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.http import http_date
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from clusters.transport.paths import RemotePath
from common.problems import Problem
from common.queries import whole_number
from common.rest import refuse_body
from filebrowser.api.common import OVERWRITE, PATH, AttributesQuery, FilesView, OverwriteQuery
from filebrowser.models import Transfer
from filebrowser.paths import valid_name, valid_path
from filebrowser.transfer import http, resumable

VERSION = "1.0.0"
CHUNK_TYPE = "application/offset+octet-stream"
LENGTH = OpenApiParameter("Upload-Length", int, "header", required=True)
OFFSET = OpenApiParameter("Upload-Offset", int, "header", required=True)
METADATA = OpenApiParameter("Upload-Metadata", str, "header", description="With `filename`, `path` is its folder.")


class TusView(FilesView):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        # Before the CSRF check, which goes by the method.
        request.method = request.headers.get("X-HTTP-Method-Override", "").upper() or request.method
        return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method != "OPTIONS" and request.headers.get("Tus-Resumable", VERSION) != VERSION:
            raise Problem("tus_version", _("Only version %s of tus is spoken here.") % VERSION, 412)

    @property
    def default_response_headers(self) -> dict[str, str]:
        own = {"Tus-Resumable": VERSION, "Tus-Version": VERSION, "Cache-Control": "no-store"}
        return super().default_response_headers | own

    def options(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Response:
        headers = {"Tus-Extension": "creation,termination,expiration", "Tus-Max-Size": str(settings.MAX_UPLOAD_BYTES)}
        return Response(status=204, headers=headers)


class Uploads(TusView):
    query_options = {"post": ["path", "overwrite", "modified", "mode"]}

    @extend_schema(parameters=[PATH, OVERWRITE, LENGTH, METADATA, AttributesQuery], request=None, responses={201: None})
    def post(self, request: Request, cluster: str) -> Response:
        """Begin an upload that can be resumed (tus). `PATCH` its bytes to `Location`, and `HEAD` its offset."""
        refuse_body(request)
        path, metadata = self.requested_path, request.headers.get(METADATA.name, "")
        if name := _decoded(metadata).get("filename"):
            path = valid_path(path / valid_name(str(RemotePath.from_bytes(name))))
        size, attributes = _number(request, LENGTH.name), self.attributes
        transfer = resumable.begin(
            self.registration, path, size, attributes, overwrite=self.overwrites, metadata=metadata
        )
        location = request.build_absolute_uri(reverse("api:upload", args=[cluster, transfer.pk]))
        # They are needed with the last byte, and every tus client comes back to this very address.
        if query := urlencode({name: value for name, value in vars(attributes).items() if value}):
            location += f"?{query}"
        return Response(status=201, headers={"Location": location, **_expiry(transfer)})


class Upload(TusView):
    query_options = dict.fromkeys(["head", "patch", "delete"], ("overwrite", "modified", "mode"))

    def head(self, request: Request, cluster: str, pk: UUID) -> Response:
        transfer = self._transfer(pk)
        offset = resumable.offset_of(transfer, self.attributes)
        headers = {OFFSET.name: str(offset), LENGTH.name: str(transfer.size), **_expiry(transfer)}
        return Response(headers=headers | ({METADATA.name: transfer.metadata} if transfer.metadata else {}))

    @extend_schema(parameters=[OFFSET, OVERWRITE], request={CHUNK_TYPE: OpenApiTypes.BINARY}, responses={204: None})
    def patch(self, request: Request, cluster: str, pk: UUID) -> Response:
        """Send bytes from `Upload-Offset` on. The file gets its name with the last one."""
        transfer = self._transfer(pk)
        if request.content_type != CHUNK_TYPE:
            raise Problem("wrong_type", _("Send the bytes as %s.") % CHUNK_TYPE, 415)
        start, size = _number(request, OFFSET.name), http.body_size(request)
        offset = resumable.append(transfer, start, http.body(request._request), size, self.attributes)
        return Response(status=204, headers={OFFSET.name: str(offset), **_expiry(transfer)})

    @extend_schema(responses={204: None})
    def delete(self, request: Request, cluster: str, pk: UUID) -> Response:
        """Give the upload up, and remove what has arrived of it."""
        refuse_body(request)
        resumable.discard(self._transfer(pk))
        return Response(status=204)

    def _transfer(self, pk: UUID) -> Transfer:
        transfer = get_object_or_404(self.registration.transfers, pk=pk)
        # The name may have been taken in the meantime, or the user may have thought again.
        transfer.overwrite = self.asked(OverwriteQuery).get("overwrite", transfer.overwrite)
        return transfer


def _number(request: Request, header: str) -> int:
    if (number := whole_number(request.headers.get(header))) is None:
        raise Problem("bad_header", _("Give the header %s, as a number of bytes.") % header)
    return number


def _decoded(metadata: str) -> dict[str, bytes]:
    pairs = [pair.strip().partition(" ") for pair in metadata.split(",")] if metadata else []
    keys = {key for key, _space, _value in pairs if key}
    if len(keys) < len(pairs) or not metadata.isprintable():  # It is sent back as a header.
        raise Problem("bad_header", _("Each key in %s must be printable, and be given once.") % METADATA.name)
    try:
        return {key: base64.b64decode(value, validate=True) for key, _space, value in pairs}
    except ValueError as error:
        raise Problem("bad_header", _("The values in %s must be base64.") % METADATA.name) from error


def _expiry(transfer: Transfer) -> dict[str, str]:
    return {"Upload-Expires": http_date(transfer.expires_at.timestamp())}
