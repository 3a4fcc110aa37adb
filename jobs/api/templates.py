from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from jobs import saved
from jobs.api.submissions import DraftSerializer
from jobs.models import Template
from jobs.planning import parsing


class NewTemplateSerializer(DraftSerializer):
    title = serializers.CharField(max_length=100, validators=[parsing.ONE_LINE])


class TemplateSerializer(serializers.ModelSerializer):
    submission = serializers.SerializerMethodField(help_text="A body for `POST jobs/`.")

    class Meta:
        model = Template
        fields = ["id", "title", "submission"]

    def get_submission(self, template: Template) -> dict[str, Any]:
        application = template.application
        where = {"cluster": application.cluster.name, "application": application.name} if application else {}
        return where | dict(template.submission)


class Templates(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Your saved forms."""

    queryset = Template.objects.select_related("application__cluster")
    serializer_class = TemplateSerializer

    def get_queryset(self) -> QuerySet[Template]:
        return super().get_queryset().filter(user=self.request.user.pk)

    @extend_schema(request=NewTemplateSerializer, responses={201: TemplateSerializer})
    def create(self, request: Request) -> Response:
        """Save a submission under a title, in place of any that has it. Uploads and dependencies are not kept."""
        body = NewTemplateSerializer(data=request.data, context={"request": request})
        body.is_valid(raise_exception=True)
        return Response(
            TemplateSerializer(saved.save(body.validated_data["title"], body.submission())[0]).data, status=201
        )
