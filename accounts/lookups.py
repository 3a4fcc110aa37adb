from django.http import HttpRequest
from rest_framework.request import Request

from accounts.models import User


def signed_in(request: HttpRequest | Request) -> User:
    """The user of a view that anonymous visitors cannot reach."""
    assert isinstance(request.user, User)
    return request.user


def is_from_htmx(request: HttpRequest | Request) -> bool:
    """Its answer goes into a page that is open already."""
    return "HX-Request" in request.headers
