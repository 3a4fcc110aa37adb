from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from common.rest import read_body, refuse_body
from jobs import saved
from jobs.api.submissions import DraftSerializer
from jobs.models import Template
from jobs.planning import parsing


class NewTemplateSerializer(DraftSerializer):
    title = serializers.CharField(max_length=100, validators=[parsing.ONE_LINE])

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if passing := [name for name in ("files", "after", "after_any", "workdir_of", "note") if attrs.get(name)]:
            raise serializers.ValidationError({name: [_("A template cannot keep this.")] for name in passing})
        return super().validate(attrs)


class TemplateSerializer(serializers.ModelSerializer):
    submission = serializers.SerializerMethodField(help_text="A body for `POST jobs/`.")

    class Meta:
        model = Template
        fields = ["id", "title", "submission"]

    def get_submission(self, template: Template) -> dict[str, Any]:
        name = template.application.name if template.application else template.application_name
        where = {"cluster": template.cluster.name, "application": name} if template.cluster else {}
        return where | dict(template.submission)


@extend_schema_view(
    retrieve=extend_schema(description="One saved form."), destroy=extend_schema(description="Delete a saved form.")
)
class Templates(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Your saved forms."""

    queryset = Template.objects.select_related("application", "cluster")
    serializer_class = TemplateSerializer

    def get_queryset(self) -> QuerySet[Template]:
        return super().get_queryset().filter(user=self.request.user.pk)

    @extend_schema(request=NewTemplateSerializer, responses={201: TemplateSerializer})
    def create(self, request: Request) -> Response:
        """Save a submission under a title, in place of any that has it. It cannot keep uploads or dependencies."""
        body = read_body(request, NewTemplateSerializer)
        return Response(
            TemplateSerializer(saved.save(body.validated_data["title"], body.submission())[0]).data, status=201
        )

    def destroy(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        refuse_body(request)
        return super().destroy(request, *args, **kwargs)
