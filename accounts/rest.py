"""What all of the API's routes share."""

from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.utils.translation import gettext as _
from rest_framework.exceptions import ErrorDetail, ParseError
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response
from rest_framework.views import exception_handler

from accounts.problems import Problem, TooMany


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
