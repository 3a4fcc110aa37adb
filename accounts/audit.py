"""Who did what, and from where."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from accounts import journal
from accounts.models import AuditEntry, User


class Origin(NamedTuple):
    username: str
    address: str


logger = logging.getLogger(__name__)
_request: ContextVar[HttpRequest | Origin | None] = ContextVar("request", default=None)


def remember_request(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """A middleware, so that code which knows of no request is still recorded with its user and address."""

    def middleware(request: HttpRequest) -> HttpResponse:
        with coming_from(request):
            return get_response(request)

    return middleware


@contextmanager
def coming_from(request: HttpRequest | Origin | None) -> Iterator[None]:
    token = _request.set(request)
    try:
        yield
    finally:
        _request.reset(token)


def origin() -> Origin | None:
    """Of the request for which this work is done, if any."""
    request = _request.get()
    if isinstance(request, HttpRequest):
        return Origin(request.user.get_username(), request.META.get("REMOTE_ADDR", ""))
    return request


def record(action: str, user: User | None = None, **values: Any) -> None:
    """Never give it a secret. Without a user, the entry is the request's user's, or the portal's own."""
    source = origin()
    username, address = source or ("", "")
    username = user.get_username() if user else username
    kind = AuditEntry.Action(action)
    journal.note(AuditEntry.objects.create(action=kind, username=username, address=address, values=values))
    if user or source:  # A command has its own output.
        logger.info(
            "%s %r %r", action, username, values, extra={"action": action, "user": username, "address": address}
        )


def delete_old_entries() -> None:
    AuditEntry.objects.filter(at__lt=timezone.now() - timedelta(days=settings.AUDIT_DAYS)).delete()
    journal.delete_old_files()
