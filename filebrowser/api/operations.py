"""Changes that may take long."""

from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from common.rest import refuse_body
from filebrowser.api.common import PAGING, FilesView, PathField, PathSerializer, SelectionSerializer
from filebrowser.changes import operations, running
from filebrowser.changes.clashes import Clash
from filebrowser.models import Operation

Action = Operation.Action
OPTIONS: dict[str, tuple[str, ...]] = {
    Action.COPY: ("destination", "clash"),
    Action.MOVE: ("destination", "clash"),
    Action.DELETE: (),
    Action.CHMOD: ("mode", "recursive"),
    Action.COMPRESS: ("destination", "clash"),
    Action.EXTRACT: ("destination", "clash"),
}


class NewOperationSerializer(SelectionSerializer):
    action = serializers.ChoiceField(Operation.Action.choices)
    destination = PathField(required=False)
    clash = serializers.ChoiceField(Clash.choices, required=False, help_text="Without it, a name that is taken is 409.")
    mode = serializers.CharField(required=False, max_length=100, help_text="For `chmod`: `750` or `u+x`.")
    recursive = serializers.BooleanField(required=False, help_text="For `chmod`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        action = attrs["action"]
        others = set(self.fields) - {"action", "paths", *OPTIONS[action]}
        if given := sorted(others.intersection(self.initial_data)):
            raise serializers.ValidationError(dict.fromkeys(given, _("This does not apply to “%s”.") % action))
        if action == Action.EXTRACT and attrs.get("clash", Clash.KEEP_BOTH) != Clash.KEEP_BOTH:
            raise serializers.ValidationError({"clash": _("An archive goes into a new folder: use “keep_both”.")})
        return attrs


class OperationSerializer(serializers.ModelSerializer):
    paths = PathSerializer(many=True)
    results = PathSerializer(many=True, help_text="What it makes.")
    explanation = serializers.SerializerMethodField(help_text="Why it failed. Otherwise empty.")

    class Meta:
        model = Operation
        fields = [
            "id", "action", "state", "explanation", "paths", "results", "entries_done", "entries_total", "bytes_done",
            "bytes_total", "created_at",
        ]  # fmt: skip

    def get_explanation(self, operation: Operation) -> str:
        return running.explain(operation)


class Operations(FilesView):
    query_options = {"get": PAGING}

    @extend_schema(responses=OperationSerializer(many=True), operation_id="clusters_files_operations_list")
    def get(self, request: Request, cluster: str) -> Response:
        """Those of the last week, newest first."""
        page = self.paginate_queryset(self.registration.operations.all())
        return self.get_paginated_response(OperationSerializer(page, many=True).data)

    @extend_schema(request=NewOperationSerializer, responses={201: OperationSerializer})
    def post(self, request: Request, cluster: str) -> Response:
        """Copy, move, delete, chmod, compress or extract. A small one has ended by the time of the answer.

        `destination` is the folder to copy or move into, the archive to make, or a new folder to extract into.
        """
        operation = operations.start(self.registration, **self.validated(NewOperationSerializer))
        return Response(OperationSerializer(operation).data, status=201)


class OneOperation(FilesView):
    query_options = {}

    @extend_schema(responses=OperationSerializer)
    def get(self, request: Request, cluster: str, pk: UUID) -> Response:
        """How far it has come."""
        return Response(OperationSerializer(get_object_or_404(self.registration.operations, pk=pk)).data)


class CancelOperation(FilesView):
    query_options = {}

    @extend_schema(request=None, responses={202: OperationSerializer})
    def post(self, request: Request, cluster: str, pk: UUID) -> Response:
        """Stop it. What it was making is removed; what it has deleted stays deleted."""
        refuse_body(request)
        operation = get_object_or_404(self.registration.operations, pk=pk)
        operations.cancel(operation)
        return Response(OperationSerializer(operation).data, status=202)
