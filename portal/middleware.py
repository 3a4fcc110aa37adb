import shutil
from collections.abc import Callable
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from accounts.lookups import is_from_htmx
from common.database import give_back
from common.problems import Problem
from portal.errors import disk_full, explain

SMALL_FORM, SPARE_BYTES = 64 * 1024, 32 * 2**20

Handler = Callable[[HttpRequest], HttpResponse]


def _is_proxy(address: str) -> bool:
    try:
        return any(ip_address(address) in network for network in settings.TRUSTED_PROXIES)
    except ValueError:
        return False


def trusted_proxy(get_response: Handler) -> Handler:
    """Believe X-Forwarded-For and X-Forwarded-Proto from a configured proxy, and from nobody else."""

    def middleware(request: HttpRequest) -> HttpResponse:
        meta = request.META
        if not _is_proxy(meta.get("REMOTE_ADDR", "")):
            meta.pop("HTTP_X_FORWARDED_PROTO", None)
        hops = meta.get("HTTP_X_FORWARDED_FOR", "").replace(",", " ").split()
        while hops and _is_proxy(meta.get("REMOTE_ADDR", "")):
            meta["REMOTE_ADDR"] = hops.pop()[:45]
        return get_response(request)

    return middleware


def own_pages_only(get_response: Handler) -> Handler:
    """Another page may link here, and no more. A session's can be the same site, and then gets cookies sent."""

    def middleware(request: HttpRequest) -> HttpResponse:
        is_foreign = request.headers.get("Sec-Fetch-Site") in ("same-site", "cross-site")
        if is_foreign and request.headers.get("Sec-Fetch-Mode") != "navigate":
            return HttpResponse(status=403)
        return get_response(request)

    return middleware


def body_limit(get_response: Handler) -> Handler:
    """Refuse a form that is too large before any of it is read to disk."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.headers.get("Content-Length", "")
        # By tus, a POST may stand for a PATCH, whose bytes go straight to the cluster.
        is_tus = request.path.startswith("/api/v1/clusters/") and "/files/uploads/" in request.path
        is_streamed = is_tus and request.headers.get("X-HTTP-Method-Override", "").upper() == "PATCH"
        if request.method == "POST" and length.isdecimal() and not is_streamed:
            # The API checks its token before it reads a body; the CSRF check of a page does not wait.
            may_upload = request.path.startswith("/api/v1/jobs/") or request.user.is_authenticated
            limit = settings.MAX_JOB_UPLOAD_BYTES if may_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
            if int(length) > limit:
                message = _("At most %(limit)s can be sent at once. Upload large inputs in Files, then pick them.")
                return explain(request, Problem("too_large", message % {"limit": filesizeformat(limit)}, 413))
            # Refused while there is still room for the database, which may be on the same disk.
            if int(length) > SMALL_FORM and shutil.disk_usage(settings.UPLOAD_DIR).free < int(length) + SPARE_BYTES:
                return explain(request, disk_full())
            if int(length) > SMALL_FORM:
                give_back()
        return get_response(request)

    return middleware


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        if is_from_htmx(request):  # Leaving the page would lose what has been typed into it.
            return explain(request, Problem("signed_out", _("Your session has ended."), 403))
        if request.method in ("GET", "HEAD"):
            return super().handle_no_permission(request, view_func)
        # A form's address may take nothing but its POST, so signing in leads back to the page that has the form.
        return redirect_to_login(_page_before(request), self.get_login_url(view_func))


def _page_before(request: HttpRequest) -> str:
    site, referrer = request.build_absolute_uri("/"), request.headers.get("Referer", "")
    return "/" + referrer.removeprefix(site) if referrer.startswith(site) else "/"
