"""A portal with no administrator prints a link that creates one. It works once."""

from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.core import signing
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.models import User
from accounts.visitors import remember_browser
from clusters.models import Cluster
from common.problems import Problem

VALID_SECONDS = 86400
signer = signing.TimestampSigner(salt="first-run")


class AdministratorForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}


def link() -> str | None:
    return None if _has_administrator() else reverse("first-run", args=[signer.sign("admin")])


@login_not_required
@transaction.atomic
def create_administrator(request: HttpRequest, secret: str) -> HttpResponse:
    if not _is_valid(secret) or _has_administrator():
        raise Problem("link_used", _("This link has been used, or has expired."), 404)
    form = AdministratorForm(request.POST or None, instance=User(is_staff=True, is_superuser=True))
    if form.is_valid():
        auth.login(request, form.save())
        response = redirect("admin:index" if Cluster.objects.exists() else "add-cluster")
        remember_browser(request, response, form.instance.username)
        return response
    return render(request, "onboarding/administrator.html", {"form": form})


def _is_valid(secret: str) -> bool:
    try:
        return bool(signer.unsign(secret, max_age=VALID_SECONDS))
    except signing.BadSignature:
        return False


def _has_administrator() -> bool:
    return User.objects.filter(is_superuser=True).exists()
