"""What all of the API's routes share."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import QueryDict
from django.utils.translation import gettext as _
from rest_framework.exceptions import ErrorDetail, ParseError, UnsupportedMediaType, ValidationError
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import ListField, Serializer
from rest_framework.views import exception_handler

from common.problems import Problem, TooMany

S = TypeVar("S", bound=Serializer)
CSRF_FIELD = "csrfmiddlewaretoken"


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000

    def get_next_link(self) -> str | None:
        return self._link(self.page.next_page_number()) if self.page and self.page.has_next() else None

    def get_previous_link(self) -> str | None:
        return self._link(self.page.previous_page_number()) if self.page and self.page.has_previous() else None

    def _link(self, number: int) -> str:
        """The rest of the query stays as it came. DRF would decode it, and spoil a path that is not UTF-8."""
        assert self.request
        address, _, query = self.request.build_absolute_uri().partition("?")
        kept = [pair for pair in query.split("&") if pair.partition("=")[0] not in ("", self.page_query_param)]
        return f"{address}?{'&'.join([*kept, f'{self.page_query_param}={number}'])}"


def read_body(request: Request, serializer_class: type[S], **kwargs: Any) -> S:
    """The validated body. A misspelt or misplaced field must not quietly give the default."""
    kwargs.setdefault("context", {"request": request})
    body = serializer_class(data=request.data, **kwargs)
    if isinstance(request.data, Mapping):
        _refuse_unused(request.data, body)
    if misplaced := sorted(request.query_params.keys() & body.fields.keys()):
        raise ValidationError({name: [_("Give this in the body, not in the address.")] for name in misplaced})
    body.is_valid(raise_exception=True)
    return body


def read_part(data: Mapping[str, Any], serializer_class: type[S], **kwargs: Any) -> S:
    """The same, for an object inside a body."""
    part = serializer_class(data=data, **kwargs)
    _refuse_unused(data, part)
    part.is_valid(raise_exception=True)
    return part


def refuse_body(request: Request) -> None:
    """For a route that takes no fields."""
    with suppress(UnsupportedMediaType):
        if not request.data or (isinstance(request.data, Mapping) and request.data.keys() == {CSRF_FIELD}):
            return
    raise Problem("unexpected_body", _("This route takes no body."))


def _refuse_unused(data: Mapping[str, Any], body: Serializer) -> None:
    errors = {}
    for name in data.keys() - {CSRF_FIELD}:
        field = body.fields.get(name)
        # A client may send back all that it has read.
        if field is None or (field.read_only and data[name] != getattr(body.instance, name, None)):
            errors[name.encode(errors="replace").decode()] = [_("There is no such field.")]
        elif isinstance(data, QueryDict) and len(data.getlist(name)) > 1 and not isinstance(field, ListField):
            errors[name] = [_("Give this field only once.")]
    if errors:
        raise ValidationError(dict(sorted(errors.items())))


def explain_exception(exception: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(exception, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent | RecursionError):
        exception = ParseError(_("The request is too large, has too many fields or files, or is nested too deeply."))
    if not isinstance(exception, Problem):
        response = exception_handler(exception, context)
        if (
            response is not None
            and isinstance(response.data, dict)
            and isinstance(detail := response.data.get("detail"), ErrorDetail)
        ):
            response.data["code"] = detail.code
        return response
    headers = {"Retry-After": str(exception.retry_after)} if isinstance(exception, TooMany) else None
    return Response({"detail": exception.message, "code": exception.code}, exception.status, headers=headers)
