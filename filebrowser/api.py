from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.http import HttpResponseBase
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts import audit
from accounts.problems import Problem
from clusters import access
from clusters.views.registrations import own_registration
from filebrowser.http import file_response, requested_path, zip_response
from filebrowser.listing import list_folder
from filebrowser.reading import Source
from filebrowser.writing import write_file

CHUNK = 2**18
PATH = OpenApiParameter("path", description="The path's bytes, percent-encoded once, as in `ref`. Empty is the home.")
BYTES = {(200, "application/octet-stream"): OpenApiTypes.BINARY, (206, "application/octet-stream"): OpenApiTypes.BINARY}


class EntrySerializer(serializers.Serializer):
    name = serializers.CharField(source="path.display_name")
    path = serializers.CharField(source="path.display")
    ref = serializers.CharField(source="path.ref")
    type = serializers.ChoiceField(["file", "directory", "link", "other"])
    size = serializers.IntegerField()
    modified = serializers.DateTimeField()


class WrittenSerializer(serializers.Serializer):
    path = serializers.CharField(source="path.display")
    ref = serializers.CharField(source="path.ref")
    size = serializers.IntegerField()


@extend_schema(parameters=[PATH])
class Files(ListAPIView):
    """What a folder holds, dotfiles included."""

    serializer_class = EntrySerializer

    def get_queryset(self) -> Any:
        registration = own_registration(self.request, self.kwargs["cluster"])
        folder = requested_path(self.request, registration)
        with access.connect(registration) as connection:
            return list_folder(connection, folder)


class Content(APIView):
    @extend_schema(parameters=[PATH], responses=BYTES)
    def get(self, request: Request, cluster: str) -> HttpResponseBase:
        """A file's bytes. Honours `Range`."""
        registration = own_registration(request, cluster)
        return file_response(request, registration, Source(requested_path(request, registration)))

    @extend_schema(
        parameters=[PATH, OpenApiParameter("overwrite", bool)],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses={201: WrittenSerializer},
    )
    def put(self, request: Request, cluster: str) -> Response:
        """Write the body to a file. 409 if it exists, unless `overwrite` is true."""
        registration = own_registration(request, cluster)
        path, size = requested_path(request, registration), _body_size(request)
        if request.query_params.get("path", "").endswith("/"):
            raise Problem("not_a_file", _("End the path with the file's name, not with a slash."))
        overwrite = request.query_params.get("overwrite", "").lower() in serializers.BooleanField.TRUE_VALUES
        with access.connect(registration) as connection:
            write_file(connection, path, _body(request), size, overwrite=overwrite)
        audit.record("uploaded", cluster=cluster, path=path.display, size=size)
        return Response(WrittenSerializer({"path": path, "size": size}).data, status=201)


class Archive(APIView):
    @extend_schema(parameters=[PATH], responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, cluster: str) -> HttpResponseBase:
        """A folder as one zip, which lists what it had to leave out."""
        registration = own_registration(request, cluster)
        return zip_response(request, registration, requested_path(request, registration))


def _body_size(request: Request) -> int:
    length = request.headers.get("Content-Length") or "0"
    # Without a length, a body that was cut short could not be told from a whole one.
    if "Transfer-Encoding" in request.headers or not length.isdecimal():
        raise Problem("length_required", _("Send the file with a Content-Length header."), 411)
    if int(length) > settings.MAX_UPLOAD_BYTES:
        raise Problem("too_large", _("An upload may have at most %s.") % filesizeformat(settings.MAX_UPLOAD_BYTES), 413)
    return int(length)


def _body(request: Request) -> Iterator[bytes]:
    try:
        while chunk := request._request.read(CHUNK):
            yield chunk
    except OSError:  # The client has gone. The cluster counts the bytes, and drops the draft.
        return
