from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse

from jobs.models import Job
from portal.middleware import Handler


def healthz(get_response: Handler) -> Handler:
    """A middleware, so that a probe needs neither the site's host name nor HTTPS."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path != "/healthz":
            return get_response(request)
        try:
            Job.objects.exists()
        except DatabaseError:
            return HttpResponse("The database does not answer, or is not migrated.\n", "text/plain", status=503)
        return HttpResponse("ok\n", "text/plain")

    return middleware
