from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers, viewsets

from clusters.models import LIMIT_FIELDS, Application, Cluster, Parameter, Queue


class QueueSerializer(serializers.ModelSerializer):
    class Meta:
        model = Queue
        fields = ["name", "description", "is_open", *LIMIT_FIELDS, "default_walltime_seconds", "max_jobs_per_user"]


class ParameterSerializer(serializers.ModelSerializer):
    type = serializers.ChoiceField(Parameter.Kind.choices, source="kind")
    help = serializers.CharField(source="help_text")
    choices = serializers.ListField(child=serializers.CharField(), source="options")

    class Meta:
        model = Parameter
        fields = ["name", "label", "type", "help", "required", "default", "choices", "minimum", "maximum"]


class WebApplicationSerializer(serializers.Serializer):
    preset = serializers.CharField(source="web_preset", allow_blank=True)
    idle_timeout_seconds = serializers.IntegerField(source="web_idle_seconds", allow_null=True)


class ApplicationSerializer(serializers.ModelSerializer):
    script_template = serializers.CharField(source="template", allow_blank=True)
    queues = serializers.SerializerMethodField(help_text="The first is the default.")
    web = serializers.SerializerMethodField(help_text="Null unless it is a web application.")

    class Meta:
        model = Application
        fields = [
            "name",
            "description",
            "queues",
            *LIMIT_FIELDS,
            "default_interpreter",
            "script_template",
            "web",
            "workflow_engine",
        ]

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {"fields": ParameterSerializer(many=True, source="own_fields")}

    @extend_schema_field(WebApplicationSerializer(allow_null=True))
    def get_web(self, application: Application) -> Any:
        return WebApplicationSerializer(application).data if application.is_web else None

    def get_queues(self, application: Application) -> list[str]:
        return [queue.name for queue in application.ordered_queues()]


class RegistrationSerializer(serializers.Serializer):
    login = serializers.CharField()
    home = serializers.CharField(source="home.display", default=None)
    stage_root = serializers.CharField(source="stage_root.display")
    accounts = serializers.ListField(child=serializers.CharField())


class ClusterSerializer(serializers.ModelSerializer):
    queues = QueueSerializer(many=True)
    applications = ApplicationSerializer(many=True)
    registration = serializers.SerializerMethodField()

    class Meta:
        model = Cluster
        fields = [
            "name",
            "title",
            "scheduler",
            "requires_account",
            "in_maintenance",
            "maintenance_message",
            "queues",
            "applications",
            "registration",
        ]

    @extend_schema_field(RegistrationSerializer(allow_null=True))
    def get_registration(self, cluster: Cluster) -> Any:
        registration = cluster.registrations.active().filter(user=self.context["request"].user).first()
        return RegistrationSerializer(registration).data if registration else None


@extend_schema_view(retrieve=extend_schema(description="One cluster, with its queues and applications."))
class Clusters(viewsets.ReadOnlyModelViewSet):
    """The site's clusters, with their queues and applications."""

    queryset = Cluster.objects.prefetch_related("queues", "applications__queues", "applications__parameters")
    serializer_class = ClusterSerializer
    lookup_field = "name"
    lookup_value_regex = "[-a-zA-Z0-9_]+"
