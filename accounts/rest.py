"""What all of the API's routes share."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import PageNumberPagination
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from accounts.models import User
from accounts.problems import Problem
from accounts.throttle import Throttled


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class AlwaysJSON(DefaultContentNegotiation):
    """A client that asks a route for raw bytes must not get a 406 instead of them."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


def explain_exception(exception: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(exception, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent | RecursionError):
        exception = ParseError(str(exception))
    if not isinstance(exception, Problem):
        return exception_handler(exception, context)
    headers = {"Retry-After": str(exception.retry_after)} if isinstance(exception, Throttled) else None
    return Response({"detail": exception.message, "code": exception.code}, exception.status, headers=headers)


def signed_in(request: HttpRequest | Request) -> User:
    """The user of a view that anonymous visitors cannot reach."""
    assert isinstance(request.user, User)
    return request.user
