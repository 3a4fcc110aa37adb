from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.models import ApiToken
from accounts.sessions import digest
from common.problems import Problem
from common.rest import read_body, refuse_body
from jobs.api.representations import JobSerializer
from jobs.lookups import own_job
from webapps import installing, ports, visits


class OpeningSerializer(serializers.Serializer):
    port = serializers.IntegerField(
        min_value=1, max_value=65535, required=False, help_text="One on which a running job listens by itself."
    )


class LinkSerializer(serializers.Serializer):
    url = serializers.URLField()


class Open(APIView):
    @extend_schema(request=OpeningSerializer, responses=LinkSerializer)
    def post(self, request: Request, id: str) -> Response:  # noqa: A002
        """A link to the session, which works once and for a minute. Its origin also takes your token as a bearer."""
        job, port = own_job(request, id), read_body(request, OpeningSerializer).validated_data.get("port")
        session = ports.session_for(job, port) if port else job.session
        if session is None:
            raise Problem("no_session", _("This job is not a web application's."), 409)
        is_token = isinstance(request.auth, ApiToken)
        credential = request.auth.digest if is_token else digest(request.session.session_key)  # type: ignore[union-attr]
        return Response({"url": visits.new_link(request, session, credential)}, headers={"Cache-Control": "no-store"})


class Install(APIView):
    @extend_schema(request=None, responses={201: JobSerializer})
    def post(self, request: Request, id: str) -> Response:  # noqa: A002
        """For a session whose program was not installed: install it as a job, and give the session that follows."""
        job = own_job(request, id)
        refuse_body(request)
        return Response(JobSerializer(installing.install_and_launch(job)).data, status=201)
