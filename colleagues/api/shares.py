"""The routes of what one shares."""

from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.lookups import signed_in
from colleagues import shares
from colleagues.files import grants, survey
from colleagues.lookups import own_subject
from colleagues.models import KINDS, Share
from common.rest import read_body, refuse_body


class NewShareSerializer(serializers.Serializer):
    """One of `job`, `pipeline` and `template`, and one of `user` and `group`."""

    job = serializers.UUIDField(required=False, help_text="Its whole chain is shared.")
    pipeline = serializers.UUIDField(required=False)
    template = serializers.IntegerField(required=False, min_value=0, max_value=2**31 - 1)
    user = serializers.CharField(required=False, max_length=255, help_text="A login on its cluster.")
    group = serializers.CharField(required=False, max_length=255, help_text="A Unix group of its cluster.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        for names in (list(KINDS), ["user", "group"]):
            if len(attrs.keys() & names) != 1:
                raise serializers.ValidationError(_("Give exactly one of these: %s.") % ", ".join(names))
        return attrs


class ShareSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    kind = serializers.CharField(help_text="`job`, `pipeline` or `template`.")
    title = serializers.CharField(source="subject")
    cluster = serializers.CharField(source="registration.cluster.name")
    owner = serializers.CharField(source="registration.login")
    user = serializers.SerializerMethodField()
    group = serializers.SerializerMethodField()
    job = serializers.UUIDField(source="job_id", allow_null=True, help_text="The first of its chain.")
    pipeline = serializers.UUIDField(source="pipeline_id", allow_null=True)
    template = serializers.IntegerField(source="template_id", allow_null=True)
    url = serializers.SerializerMethodField(help_text="Its page, which opens only for those it is shared with.")
    created_at = serializers.DateTimeField()

    def get_user(self, share: Share) -> str | None:
        return None if share.is_for_a_group else share.name

    def get_group(self, share: Share) -> str | None:
        return share.name if share.is_for_a_group else None

    def get_url(self, share: Share) -> str:
        return str(self.context["request"].build_absolute_uri(share.get_absolute_url()))


class PathsField(serializers.ListField):
    child = serializers.CharField()

    def to_representation(self, data: Any) -> list[str]:
        return [path.display for path in data]


class SurveySerializer(serializers.Serializer):
    is_readable = serializers.BooleanField(help_text="Whether they can read all of `targets`.")
    can_grant = serializers.BooleanField()
    has_setfacl = serializers.BooleanField()
    targets = PathsField(help_text="The files and folders that belong to the share.")
    left_out = PathsField(help_text="Folders that hold more than that, and are never opened as a whole.")
    to_read = PathsField(help_text="Closed. A grant lets them read these.")
    to_pass = PathsField(help_text="Closed folders on the way. A grant lets them pass through, but not list.")
    to_bar = PathsField(help_text="The portal's own folders. A grant closes these to them.")
    laid_open = PathsField(help_text="Not shared, but their own permissions would then let them in.")
    not_owned = PathsField(help_text="Closed, and not yours to open.")
    masked = PathsField(help_text="Closed, and opening them would widen an ACL's mask for others too.")
    digest = serializers.CharField()


class GrantSerializer(serializers.Serializer):
    digest = serializers.CharField(required=False, help_text="As you read it. The grant is refused if it has changed.")


@extend_schema_view(retrieve=extend_schema(description="One of your shares."))
class Shares(viewsets.ReadOnlyModelViewSet):
    """What you share, newest first."""

    queryset = Share.objects.none()
    serializer_class = ShareSerializer

    def get_queryset(self) -> QuerySet[Share]:
        return shares.made_by(signed_in(self.request))

    @extend_schema(request=NewShareSerializer, responses={201: ShareSerializer})
    def create(self, request: Request) -> Response:
        """Share something, read-only. Doing so again gives the same share. It changes no file's permissions."""
        values = read_body(request, NewShareSerializer).validated_data
        subject = next(own_subject(request, kind, values[kind]) for kind in KINDS if kind in values)
        share = shares.create(subject, values.get("user") or values["group"], is_for_a_group="group" in values)
        return Response(self.get_serializer(share).data, 201)

    def destroy(self, request: Request, pk: str) -> Response:
        """End it. What was granted on the cluster is taken back as soon as that answers."""
        share = self.get_object()
        refuse_body(request)
        share.delete()
        return Response(status=204)

    @extend_schema(responses=SurveySerializer)
    @action(detail=True)
    def files(self, request: Request, pk: str) -> Response:
        """What they cannot read on the cluster, and what a grant would change."""
        return Response(SurveySerializer(survey.of(self.get_object())).data)

    @extend_schema(request=GrantSerializer, responses=SurveySerializer)
    @action(detail=True, methods=["post"])
    def grant(self, request: Request, pk: str) -> Response:
        """Let them read its files, with ACL entries that last as long as the share."""
        share = self.get_object()
        grants.grant(share, read_body(request, GrantSerializer).validated_data.get("digest", ""))
        return Response(SurveySerializer(survey.of(share)).data)
