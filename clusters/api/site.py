from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.exceptions import NotAuthenticated
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts import audit, tokens
from accounts.throttle import Visitor
from clusters import credentials, signin
from clusters.forms import LOGIN
from clusters.models import LIMIT_FIELDS, Application, Cluster, Parameter, Queue
from clusters.problems import ClusterProblem
from clusters.transport.login import Credential


class ClusterName(serializers.SlugRelatedField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(slug_field="name", queryset=Cluster.objects.all(), **kwargs)

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(serializers.SlugField().run_validation(data))


class SignInSerializer(serializers.Serializer):
    cluster = ClusterName()
    username = serializers.CharField(max_length=100, validators=[LOGIN])
    password = serializers.CharField(max_length=1024, trim_whitespace=False)
    code = serializers.CharField(max_length=100, default="", allow_blank=True, allow_null=True)
    install_key = serializers.BooleanField(default=True)
    name = serializers.CharField(max_length=100, default="API", help_text="Shown in your list of tokens.")


class TokenSerializer(serializers.Serializer):
    token = serializers.CharField()
    expires_at = serializers.DateTimeField()


class SignInClusterSerializer(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()


class SignInChoicesSerializer(serializers.Serializer):
    clusters = SignInClusterSerializer(many=True)


class Tokens(APIView):
    authentication_classes = ()
    permission_classes = (AllowAny,)

    def get_authenticate_header(self, request: Request) -> str:
        return tokens.BearerAuthentication.keyword

    @extend_schema(responses=SignInChoicesSerializer)
    def get(self, request: Request) -> Response:
        """The clusters whose logins give a token, as on the sign-in page."""
        return Response(SignInChoicesSerializer({"clusters": Cluster.objects.filter(is_local=False)}).data)

    @extend_schema(responses={204: None}, auth=[{"bearer": []}])  # type: ignore[list-item]
    def delete(self, request: Request) -> Response:
        """Revoke the token that this request carries."""
        found = tokens.BearerAuthentication().authenticate(request)
        if found is None:
            raise NotAuthenticated
        request.user, token = found
        tokens.revoke(token)
        return Response(status=204)

    @extend_schema(request=SignInSerializer, responses={201: TokenSerializer})
    def post(self, request: Request) -> Response:
        """Sign in with a cluster's login, register that cluster, and get a token."""
        body = SignInSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        values = body.validated_data
        credential = Credential(values["username"], values["password"], values["code"] or "")
        try:
            user, login = signin.sign_in(values["cluster"], credential, Visitor.of(request._request))
            credentials.register(user, login, wants_key=values["install_key"])
        except ClusterProblem as problem:
            if problem.field:
                raise serializers.ValidationError({problem.field: [problem.message]}) from problem
            raise
        audit.record("signed_in", user)
        secret, token = tokens.issue(user, values["name"])
        return Response(TokenSerializer({"token": secret, "expires_at": token.expires_at}).data, status=201)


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


class ApplicationSerializer(serializers.ModelSerializer):
    queues = serializers.SerializerMethodField(help_text="The first is the default.")

    class Meta:
        model = Application
        fields = ["name", "description", "queues", *LIMIT_FIELDS, "default_interpreter", "script_template"]

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {"fields": ParameterSerializer(many=True, source="own_fields")}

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


class Clusters(viewsets.ReadOnlyModelViewSet):
    """The site's clusters, with their queues and applications."""

    queryset = Cluster.objects.prefetch_related("queues", "applications__queues", "applications__parameters")
    serializer_class = ClusterSerializer
    lookup_field = "name"
    lookup_value_regex = "[-a-zA-Z0-9_]+"
