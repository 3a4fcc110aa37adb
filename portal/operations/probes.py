"""/healthz and /metrics. A middleware, so that a probe needs neither the site's host name nor HTTPS."""

import logging

from django.conf import settings
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from jobs.models import Job
from portal.middleware import Handler
from portal.operations.metrics import SiteCollector

logger = logging.getLogger(__name__)


def probes(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        probe = {"/healthz": _healthz, "/metrics": _metrics}.get(request.path)
        if probe is None:
            return get_response(request)
        try:
            return probe(request)
        except DatabaseError as error:
            logger.warning("%s failed: %s", request.path, error)
            return HttpResponse("The database does not answer, or is not migrated.\n", "text/plain", status=503)

    return middleware


def _healthz(request: HttpRequest) -> HttpResponse:
    Job.objects.exists()
    return HttpResponse("ok\n", "text/plain")


def _metrics(request: HttpRequest) -> HttpResponse:
    token = settings.METRICS_TOKEN
    if not (token and constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}")):
        message = "Give PORTAL_METRICS_TOKEN as a bearer token.\n"
        return HttpResponse(message, "text/plain", status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(SiteCollector()), CONTENT_TYPE_LATEST)
