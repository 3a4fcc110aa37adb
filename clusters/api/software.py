"""What a cluster has free, and what software a user can set up there."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from clusters.auth.forms import SetupLinesForm
from clusters.info import overview, software
from clusters.lookups import own_registration
from common.rest import read_body


class QueueLoadSerializer(serializers.Serializer):
    name = serializers.CharField()
    free_cpus = serializers.IntegerField(allow_null=True)
    waiting = serializers.IntegerField(allow_null=True)
    running = serializers.IntegerField(allow_null=True)


class ModuleSerializer(serializers.Serializer):
    name = serializers.CharField()


class EnvironmentSerializer(serializers.Serializer):
    path = serializers.CharField(source="path.display")
    setup_lines = serializers.CharField(help_text="What activates it in a job.")


class SetupLinesSerializer(serializers.Serializer):
    setup_lines = serializers.CharField(allow_blank=True)


class Load(ListAPIView):
    """How busy each queue is. Null where the scheduler does not tell."""

    serializer_class = QueueLoadSerializer

    def get_queryset(self) -> Any:
        return list(overview.queue_loads(own_registration(self.request, self.kwargs["cluster"])).values())


@extend_schema(parameters=[OpenApiParameter("search", description="Part of the name.")])
class Modules(ListAPIView):
    """The modules that the login node lists for you."""

    serializer_class = ModuleSerializer

    def get_queryset(self) -> Any:
        registration = own_registration(self.request, self.kwargs["cluster"])
        return [{"name": name} for name in software.search_modules(registration, self.request.GET.get("search", ""))]


class CondaEnvironments(ListAPIView):
    """Your conda environments."""

    serializer_class = EnvironmentSerializer

    def get_queryset(self) -> Any:
        return software.conda_environments(own_registration(self.request, self.kwargs["cluster"]))


class SetupLines(APIView):
    """Bash that runs before each of your scripts on this cluster."""

    serializer_class = SetupLinesSerializer

    def get(self, request: Request, cluster: str) -> Response:
        return Response(SetupLinesSerializer(own_registration(request, cluster)).data)

    def put(self, request: Request, cluster: str) -> Response:
        registration, body = own_registration(request, cluster), read_body(request, SetupLinesSerializer)
        form = SetupLinesForm(body.validated_data, instance=registration)
        if not form.is_valid():
            raise serializers.ValidationError({name: list(map(str, errors)) for name, errors in form.errors.items()})
        form.save(commit=False).save(update_fields=["setup_lines"])
        return self.get(request, cluster)
