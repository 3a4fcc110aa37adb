"""A request to a session's host name. It ends here, or goes on to the program, and never to a page of the portal."""

from collections.abc import Callable

from django.conf import settings
from django.contrib.staticfiles.views import serve
from django.core.exceptions import SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.middleware.locale import LocaleMiddleware
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.translation import gettext as _
from rest_framework.exceptions import AuthenticationFailed

from accounts.tokens import BearerAuthentication
from common.problems import Problem
from jobs.models import Session
from webapps import origins, refusals, visits
from webapps.proxy import headers
from webapps.proxy.passage import SCRIPT, SIGN_OF_USE, Passage

DESKTOP_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
)


def to_sessions(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponseBase]:
    choose_language = LocaleMiddleware(get_response).process_request

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not (label := origins.label_in(request)):
            return get_response(request)
        choose_language(request)
        rows = Session.objects.select_related("job__registration__cluster", "job__registration__user")
        session = rows.filter(label=label).first()
        try:
            if session is None:
                raise Problem("session_ended", _("This session has ended."), 404)
            return _answer(request, session)
        except (Http404, SuspiciousOperation):  # Of a desktop's static file.
            return HttpResponse(status=404)
        except Problem as problem:
            return refusals.page(problem, session)

    return middleware


def _answer(request: HttpRequest, session: Session) -> HttpResponseBase:
    if settings.HTTPS and not request.is_secure():
        return HttpResponseRedirect(f"https://{request.headers['Host']}{request.get_full_path()}")
    if request.path == visits.ENTRANCE and request.method == "GET":
        return _enter(request, session)
    grant = _grant_for(request, session)
    if language := session.job.registration.user.language:
        translation.activate(language)
    visits.check_ready(session)
    if request.path == SCRIPT:
        return serve(request, "portal/in_use.js", insecure=True)
    if session.preset.is_desktop and not (_is_socket(request) or request.path == SIGN_OF_USE):
        return _desktop(request, session)
    return Passage(request, session, grant)


def _enter(request: HttpRequest, session: Session) -> HttpResponse:
    redeemed = visits.redeem(session, request.GET.get("ticket", ""))
    if not (redeemed or visits.by_cookie(session, headers.own_cookies(request))):
        raise Problem("link_used", _("This link has been used, or is too old. Open the session from the portal."), 403)
    response = HttpResponseRedirect(redeemed[1] if redeemed else "/", headers=refusals.PRIVATE)
    if redeemed:
        response.set_cookie(headers.cookie_name(), redeemed[0], secure=settings.HTTPS, httponly=True, samesite="Lax")
    return response


def _grant_for(request: HttpRequest, session: Session) -> visits.Grant:
    if secret := headers.portal_token_in(request.headers.get("Authorization", "")):
        try:
            grant = visits.by_token(session, BearerAuthentication().authenticate_credentials(secret)[1])
        except AuthenticationFailed:
            grant = None
    else:
        grant = visits.by_cookie(session, headers.own_cookies(request))
        if grant and _is_forged(request):
            raise Problem("foreign_origin", _("A session answers only its own pages."), 403)
    if grant is None:
        raise Problem(
            "not_admitted", _("You are not signed in to this session. If it is yours, open it from the portal."), 403
        )
    return grant


def _is_forged(request: HttpRequest) -> bool:
    """Whether another page has made it. To a browser, sessions may be the same site, and get each other's cookies."""
    origin, own = request.headers.get("Origin"), f"{request.scheme}://{request.headers['Host']}"
    if origin is not None and origin != "null":
        return origin != own
    site = request.headers.get("Sec-Fetch-Site")
    if site in ("same-origin", "none"):
        return False
    is_a_link = request.method in ("GET", "HEAD") and request.headers.get("Sec-Fetch-Dest", "document") == "document"
    return origin is not None or (site is not None and not is_a_link)


def _is_socket(request: HttpRequest) -> bool:
    return request.headers.get("Upgrade", "").lower() == "websocket"


def _desktop(request: HttpRequest, session: Session) -> HttpResponseBase:
    """Its program speaks only VNC, so its page is the portal's."""
    if request.path.startswith(settings.STATIC_URL):
        return serve(request, request.path.removeprefix(settings.STATIC_URL), insecure=True)
    page = render_to_string("webapps/desktop.html", {"session": session})
    return HttpResponse(page, headers=refusals.PRIVATE | {"Content-Security-Policy": DESKTOP_POLICY})
