from django.http import HttpRequest
from rest_framework.request import Request

from accounts.models import User


def signed_in(request: HttpRequest | Request) -> User:
    """The user of a view that anonymous visitors cannot reach."""
    assert isinstance(request.user, User)
    return request.user
