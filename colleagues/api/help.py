"""The routes of requests for help."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.lookups import signed_in
from colleagues.help import asking, drafts
from colleagues.models import HelpRequest
from common.rest import read_body, refuse_body
from jobs.api.results import JobView, TaskQuery
from jobs.lookups import own_job


class PartSerializer(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    text = serializers.CharField()


@extend_schema_field(PartSerializer(many=True))
class PartsField(serializers.Field):
    def to_representation(self, value: Any) -> Any:
        return drafts.titled(value)


class HelpDraftSerializer(serializers.Serializer):
    draft = serializers.CharField(source="signed", help_text="Send this back, to send exactly these parts.")
    title = serializers.CharField()
    task = serializers.IntegerField(allow_null=True)
    parts = PartsField()
    mail_to = serializers.CharField(help_text="Empty if staff will see it only in the portal.")
    problem = serializers.CharField(help_text="Why its output is missing, if it could not be read.")


class NewHelpSerializer(serializers.Serializer):
    draft = serializers.CharField(help_text="From `GET` of this route, within a day.")
    message = serializers.CharField(max_length=asking.MAX_MESSAGE)
    leave_out = serializers.ListField(child=serializers.ChoiceField(drafts.OPTIONAL), default=list)


class HelpSerializer(serializers.ModelSerializer):
    parts = PartsField()

    class Meta:
        model = HelpRequest
        fields = ["id", "job", "title", "state", "message", "parts", "answer", "mail_to", "mailed_at", "created_at"]


class Ask(JobView):
    @extend_schema(parameters=[TaskQuery], responses=HelpDraftSerializer)
    def get(self, request: Request, id: str) -> Response:  # noqa: A002
        """What a request for help would send. Of an array, it is about `task`, or else the first that has failed."""
        draft = drafts.of(own_job(request, id), self.asked(TaskQuery).get("task"))
        return Response(HelpDraftSerializer(draft).data)

    @extend_schema(request=NewHelpSerializer, responses={201: HelpSerializer})
    def post(self, request: Request, id: str) -> Response:  # noqa: A002
        """Send that to the centre's staff. A draft that is sent twice is one request."""
        job, values = own_job(request, id), read_body(request, NewHelpSerializer).validated_data
        draft = drafts.Draft.unsigned(values["draft"], job)
        return Response(HelpSerializer(asking.send(job.user, draft, values["message"], values["leave_out"])).data, 201)


@extend_schema_view(retrieve=extend_schema(description="One of your requests for help."))
class HelpRequests(viewsets.ReadOnlyModelViewSet):
    """Your requests for help, newest first."""

    queryset = HelpRequest.objects.none()
    serializer_class = HelpSerializer

    def get_queryset(self) -> QuerySet[HelpRequest]:
        return signed_in(self.request).help_requests.all()

    def destroy(self, request: Request, pk: str) -> Response:
        """Withdraw it, which erases what the portal holds of it. An e-mail that has gone cannot be recalled."""
        found = self.get_object()
        refuse_body(request)
        asking.withdraw(found.row())
        return Response(status=204)
