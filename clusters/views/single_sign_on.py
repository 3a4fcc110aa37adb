"""To the identity provider and back. A signed cookie holds the flow meanwhile, so a stranger's visit stores nothing."""

import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from accounts import audit, oidc, provider_administrators
from clusters.auth import single_sign_on
from clusters.views.signin import LAST_CLUSTER_COOKIE, PROVEN_AT
from common.problems import Problem

FLOW_COOKIE, FLOW_LASTS_SECONDS = f"{settings.COOKIE_PREFIX}hpcportal_oidc", 900
LONGEST_NEXT = 2000  # It has to fit in the cookie.


@login_not_required
@never_cache
@require_GET
def begin(request: HttpRequest, to_administer: bool = False) -> HttpResponse:
    if not settings.OIDC_ISSUER or (to_administer and not settings.OIDC_ADMIN_GROUP):
        raise Http404
    callback = reverse("single-sign-on-callback")
    wish = {"to_administer": to_administer, "next": _next_page(request, "admin:index" if to_administer else "home")}
    # Whoever finds a browser open finds it signed in at the provider too.
    afresh = wish["next"] == reverse("join")
    try:
        url, flow = oidc.begin(request.build_absolute_uri(callback), afresh=afresh)
    except Problem as problem:
        return _failure(request, problem, wish)
    response = HttpResponseRedirect(url)
    value = signing.dumps(flow | wish, salt=FLOW_COOKIE)
    response.set_cookie(FLOW_COOKIE, value, FLOW_LASTS_SECONDS, secure=settings.HTTPS, httponly=True, samesite="Lax")
    return response


@login_not_required
@never_cache
@require_GET
def finish(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        raise Http404
    flow = _flow_of(request)
    if flow is None:
        message = _("This sign-in took too long, has been used, or was begun in another browser or tab.")
        return _failure(request, Problem("stale_sign_in", message), {})
    try:
        response = _let_in(request, oidc.finish(flow, _code_of(request)), flow)
    except Problem as problem:
        response = _failure(request, problem, flow)
    response.delete_cookie(FLOW_COOKIE)
    return response


def _next_page(request: HttpRequest, default: str) -> str:
    wanted = request.GET.get("next", "")
    is_ours = wanted.startswith("/") and wanted.isprintable() and url_has_allowed_host_and_scheme(wanted, None)
    return wanted if is_ours and len(wanted) <= LONGEST_NEXT else reverse(default)


def _flow_of(request: HttpRequest) -> dict[str, Any] | None:
    try:
        flow = signing.loads(request.COOKIES.get(FLOW_COOKIE, ""), salt=FLOW_COOKIE, max_age=FLOW_LASTS_SECONDS)
    except signing.BadSignature:
        return None
    return flow if constant_time_compare(flow["state"], request.GET.get("state", "")) else None


def _code_of(request: HttpRequest) -> str:
    error = request.GET.get("error")
    if error == "access_denied":
        raise Problem("denied", _("The sign-in was cancelled or refused at the single sign-on service."), 403)
    if error or not request.GET.get("code"):
        said = f"{error or ''} {request.GET.get('error_description', '')}".strip()[:300]
        raise Problem("provider_error", _("The single sign-on service reported an error: “%s”.") % said, 502)
    return request.GET["code"]


def _let_in(request: HttpRequest, person: oidc.Person, flow: dict[str, Any]) -> HttpResponse:
    response = HttpResponseRedirect(flow["next"])
    try:
        if flow["to_administer"]:
            auth.login(request, provider_administrators.account_of(person))
            # A fixed end, which using the session does not move, since only a sign-in checks the group.
            request.session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
            return response
        provider_administrators.withdraw_if_no_member(person)
        user, warnings = single_sign_on.sign_in(person)
    except Problem as problem:
        audit.record("sign_in_failed", subject=person.subject, cause=problem.code)
        raise
    auth.login(request, user)
    # The proof is as old as the sign-in at the provider, which may have asked nothing just now.
    request.session[PROVEN_AT] = min(time.time(), person.claims.get("auth_time") or 0)
    for warning in warnings:
        messages.warning(request, warning)
    first = single_sign_on.served_clusters()[0]
    response.set_cookie(LAST_CLUSTER_COOKIE, first.name, 365 * 86400, secure=settings.HTTPS, httponly=True)
    return response


def _failure(request: HttpRequest, problem: Problem, wish: dict[str, Any]) -> HttpResponse:
    query = {"next": wish["next"]} if wish else None
    back = reverse("local-sign-in" if wish.get("to_administer") else "sign-in", query=query)
    context = {"problem": problem, "back": back}
    return render(request, "accounts/single_sign_on_failed.html", context, status=problem.status)
