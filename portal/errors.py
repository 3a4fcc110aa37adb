"""What goes wrong, as a page, a fragment of one, or JSON."""

import errno
import re
import shutil
import sys

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse, UnreadablePostError
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _
from django.views.defaults import page_not_found

from accounts.lookups import is_from_htmx
from common.problems import Problem

FULL_DATABASE = re.compile("disk is full|No space left on device")


class ExplainProblems(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, UnreadablePostError):  # Its sender has gone, which is no fault of the portal's.
            return HttpResponse(status=400)
        return explain(request, exception) if isinstance(exception, Problem) else None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if not isinstance(response, HttpResponseNotAllowed):  # Django's is a blank page.
            return response
        message = _("This address belongs to a button, and cannot be opened by itself. Nothing was done.")
        page = explain(request, Problem("method_not_allowed", message, 405))
        page["Allow"] = response["Allow"]
        return page


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return explain(request, Problem("not_found", _("There is no such route."), 404))
    return page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    """For what was raised anywhere, in middleware too. It must not need the database."""
    error = sys.exception()
    if _is_lack_of_space(error):
        problem = disk_full()
    elif isinstance(error, OperationalError | InterfaceError):
        problem = Problem("database_down", _("The portal's database does not answer. Your jobs are not affected."), 503)
    else:
        problem = Problem("bug", _("The portal failed, and has logged why. Submitted jobs are not affected."), 500)
    if request.path.startswith("/api/"):
        return explain(request, problem)
    return HttpResponse(render_to_string("server_error.html", {"problem": problem}), status=problem.status)


def _is_lack_of_space(error: BaseException | None) -> bool:
    if isinstance(error, OperationalError):  # SQLite may call it an I/O error.
        return shutil.disk_usage(settings.DATA_DIR).free < 2**20 or FULL_DATABASE.search(str(error)) is not None
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def disk_full() -> Problem:
    return Problem("portal_disk_full", _("The portal's own disk is full. Tell its administrator."), 507)


def explain(request: HttpRequest, problem: Problem) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": problem.message, "code": problem.code}, status=problem.status)
    template = "_problem.html" if is_from_htmx(request) else "problem.html"
    response = render(request, template, {"problem": problem}, status=problem.status)
    response["X-Problem"] = problem.code  # Tells the page's script that this error is fit to show.
    return response
