"""Whole files and archives, each in one request."""

from django.http import HttpResponseBase
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from common.problems import Problem
from filebrowser.api.common import BYTES, OVERWRITE, PATH, AttributesQuery, FilesView, SelectionSerializer
from filebrowser.browse.reading import Source
from filebrowser.transfer import http, writing

IF_MATCH = OpenApiParameter("If-Match", location="header", description="An `ETag` that the file must still have.")
ZIP = {(200, "application/zip"): OpenApiTypes.BINARY}


class WrittenSerializer(serializers.Serializer):
    path = serializers.CharField(source="path.display")
    ref = serializers.CharField(source="path.ref")
    size = serializers.IntegerField()


class LinkQuery(serializers.Serializer):
    follow_link = serializers.BooleanField(
        required=False, help_text="Write to a link's file, instead of replacing the link. The default with `If-Match`."
    )


class UnpackingQuery(serializers.Serializer):
    keep_times = serializers.BooleanField(default=False, help_text="The tar's times, instead of the time of arrival.")


class UnpackedSerializer(serializers.Serializer):
    entries = serializers.IntegerField()
    skipped = serializers.IntegerField(help_text="Those whose names were taken.")


class Content(FilesView):
    query_options = {"get": ["path"], "put": ["path", "overwrite", "follow_link", "modified", "mode"]}

    @extend_schema(parameters=[PATH], responses=BYTES)
    def get(self, request: Request, cluster: str) -> HttpResponseBase:
        """A file's bytes. Honours `Range`."""
        return http.file_response(request, self.registration, Source(self.requested_path))

    @extend_schema(
        parameters=[PATH, OVERWRITE, IF_MATCH, LinkQuery, AttributesQuery],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses={201: WrittenSerializer},
    )
    def put(self, request: Request, cluster: str) -> Response:
        """Write the body to a file. 409 if it exists, unless `overwrite` is true; 412 if `If-Match` does not."""
        path, size = self.requested_path, http.body_size(request)
        if request.query_params.get("path", "").endswith("/"):
            raise Problem("not_a_file", _("End the path with the file's name, not with a slash."))
        expected = request.headers.get("If-Match", "").removeprefix("W/").strip('"').replace("\0", "")
        version = writing.write_file(
            self.registration,
            path,
            http.body(request._request),
            size,
            overwrite=self.overwrites,
            attributes=self.attributes,
            if_version=expected,
            follows_link=self.asked(LinkQuery).get("follow_link", bool(expected)),
        )
        return Response(WrittenSerializer({"path": path, "size": size}).data, 201, headers={"ETag": f'"{version}"'})


class Archive(FilesView):
    query_options = {"get": ["path"], "put": ["path", "overwrite", "keep_times"]}

    @extend_schema(parameters=[PATH], responses=ZIP)
    def get(self, request: Request, cluster: str) -> HttpResponseBase:
        """A folder as one zip, which lists what it had to leave out."""
        return http.folder_response(request, self.registration, self.requested_path)

    @extend_schema(request=SelectionSerializer, responses=ZIP)
    def post(self, request: Request, cluster: str) -> HttpResponseBase:
        """A selection as one zip. Changes nothing."""
        return http.selection_response(request, self.registration, self.validated(SelectionSerializer)["paths"])

    @extend_schema(
        parameters=[PATH, OVERWRITE, UnpackingQuery],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses={201: UnpackedSerializer},
    )
    def put(self, request: Request, cluster: str) -> Response:
        """Unpack an uncompressed tar into a folder. Files that are there stay, unless `overwrite` is true."""
        tar, size = http.body(request._request), http.body_size(request)
        keeps_times = self.asked(UnpackingQuery)["keep_times"]
        entries, skipped = writing.unpack(
            self.registration, self.requested_path, tar, size, overwrite=self.overwrites, keeps_times=keeps_times
        )
        return Response({"entries": entries, "skipped": skipped}, status=201)
