"""Who did what, and from where."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from accounts import journal
from accounts.models import AuditEntry, User

logger = logging.getLogger(__name__)
_request: ContextVar[HttpRequest | None] = ContextVar("request", default=None)


def remember_request(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """A middleware, so that code which knows of no request is still recorded with its user and address."""

    def middleware(request: HttpRequest) -> HttpResponse:
        token = _request.set(request)
        try:
            return get_response(request)
        finally:
            _request.reset(token)

    return middleware


def record(action: str, user: User | None = None, **values: Any) -> None:
    """Never give it a secret. Without a user, the entry is the request's user's, or the portal's own."""
    request = _request.get()
    actor = user or getattr(request, "user", None)
    username = actor.get_username() if actor else ""
    address = request.META.get("REMOTE_ADDR", "") if request else ""
    kind = AuditEntry.Action(action)
    journal.note(AuditEntry.objects.create(action=kind, username=username, address=address, values=values))
    if actor or request:  # A command has its own output.
        logger.info(
            "%s %r %r", action, username, values, extra={"action": action, "user": username, "address": address}
        )


def delete_old_entries() -> None:
    AuditEntry.objects.filter(at__lt=timezone.now() - timedelta(days=settings.AUDIT_DAYS)).delete()
    journal.delete_old_files()
