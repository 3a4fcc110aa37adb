"""Signing in for a token, and out again."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotAuthenticated
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts import audit, tokens
from accounts.visitors import Visitor
from clusters.access import ways
from clusters.api.fields import ClusterName
from clusters.auth import signin
from clusters.auth.dialogues import Asked, Turn
from clusters.auth.forms import LOGIN
from clusters.models import Cluster
from clusters.problems import ClusterProblem
from clusters.transport.login import MAX_PROMPTS, Credential
from common.rest import read_body, refuse_body


class SignInSerializer(serializers.Serializer):
    cluster = ClusterName()
    username = serializers.CharField(max_length=100, validators=[LOGIN])
    password = serializers.CharField(
        max_length=1024, trim_whitespace=False, required=False, help_text="Needed unless `interactive`."
    )
    code = serializers.CharField(max_length=100, default="", allow_blank=True, allow_null=True)
    install_key = serializers.BooleanField(default=True, help_text="Where the site allows it: see `has_key`.")
    name = serializers.CharField(max_length=100, default="API", help_text="Shown in your list of tokens.")
    interactive = serializers.BooleanField(default=False, help_text="Answer 202 if the cluster asks anything more.")
    dialogue = serializers.CharField(max_length=100, default="", help_text="From the last 202, to go on with it.")
    answers = serializers.ListField(
        child=serializers.CharField(max_length=1024, trim_whitespace=False, allow_blank=True),
        max_length=MAX_PROMPTS,
        default=list,
        help_text="One for each of its prompts.",
    )

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if not (values.get("password") or values["interactive"] or values["dialogue"]):
            raise serializers.ValidationError({"password": [self.fields["password"].error_messages["required"]]})
        return values


class PromptSerializer(serializers.Serializer):
    text = serializers.CharField(help_text="As the cluster words it.")
    echo = serializers.BooleanField(help_text="Whether the answer may be shown while it is typed.")
    may_repeat = serializers.BooleanField(help_text="An empty answer gives the password that the jump host took.")


class QuestionSerializer(serializers.Serializer):
    dialogue = serializers.CharField()
    host = serializers.CharField()
    instruction = serializers.CharField(allow_blank=True)
    prompts = PromptSerializer(many=True, help_text="If there are none, the cluster is waiting, as for a push.")


class TokenSerializer(serializers.Serializer):
    token = serializers.CharField()
    expires_at = serializers.DateTimeField()
    has_key = serializers.BooleanField()
    way = serializers.ChoiceField(
        ["certificate", "key", "password", "connection"],
        help_text="How the portal logs in. A password lasts 12 hours, and a connection until it is lost.",
    )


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
        refuse_body(request)
        tokens.revoke(token)
        return Response(status=204)

    @extend_schema(request=SignInSerializer, responses={201: TokenSerializer, 202: QuestionSerializer})
    def post(self, request: Request) -> Response:
        """Sign in with a cluster's login, register that cluster, and get a token."""
        values = read_body(request, SignInSerializer).validated_data
        credential = Credential(values["username"], values.get("password", ""), values["code"] or "")
        turn = (
            Turn(values["dialogue"], tuple(values["answers"])) if values["interactive"] or values["dialogue"] else None
        )
        try:
            registration = signin.sign_in_and_register(
                values["cluster"], credential, Visitor.of(request._request), turn, wants_key=values["install_key"]
            )
        except Asked as asked:
            return Response(QuestionSerializer({"dialogue": asked.ticket} | asdict(asked.question)).data, status=202)
        except ClusterProblem as problem:
            if problem.field:
                raise serializers.ValidationError({problem.field: [problem.message]}) from problem
            raise
        audit.record("signed_in", registration.user)
        secret, token = tokens.issue(registration.user, values["name"])
        answer = {"token": secret, "expires_at": token.expires_at, "has_key": registration.has_key}
        answer["way"] = ways.of(registration).code
        return Response(TokenSerializer(answer).data, status=201)
