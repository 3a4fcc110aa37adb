"""Changes that may take long."""

from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from filebrowser import operations, running
from filebrowser.api.common import FilesView, PathField, PathSerializer, SelectionSerializer
from filebrowser.clashes import Clash
from filebrowser.models import Operation


class NewOperationSerializer(SelectionSerializer):
    action = serializers.ChoiceField(Operation.Action.choices)
    destination = PathField(required=False)
    clash = serializers.ChoiceField(Clash.choices, required=False, help_text="Without it, a name that is taken is 409.")
    mode = serializers.CharField(required=False, max_length=100, help_text="For `chmod`: `750` or `u+x`.")
    recursive = serializers.BooleanField(required=False, help_text="For `chmod`.")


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
    @extend_schema(responses=OperationSerializer)
    def get(self, request: Request, cluster: str, pk: UUID) -> Response:
        """How far it has come."""
        return Response(OperationSerializer(get_object_or_404(self.registration.operations, pk=pk)).data)


class CancelOperation(FilesView):
    @extend_schema(request=None, responses={202: OperationSerializer})
    def post(self, request: Request, cluster: str, pk: UUID) -> Response:
        """Stop it. What it was making is removed; what it has deleted stays deleted."""
        operation = get_object_or_404(self.registration.operations, pk=pk)
        operations.cancel(operation)
        return Response(OperationSerializer(operation).data, status=202)
