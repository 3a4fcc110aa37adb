from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import audit, browsers, sessions, tokens
from accounts.forms import TokenForm
from accounts.lookups import signed_in
from accounts.preferences import PreferencesForm

NEW_TOKEN_COOKIE = "hpcportal_new_token"


def preferences(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    initial = {"language": user.language or request.COOKIES.get(settings.LANGUAGE_COOKIE_NAME)}
    form = PreferencesForm(request.POST if request.method == "POST" else None, instance=user, initial=initial)
    if not form.is_valid():
        return render(request, "accounts/preferences.html", {"form": form})
    user.save(update_fields=form.Meta.fields)
    response = redirect("preferences")
    response.delete_cookie(settings.LANGUAGE_COOKIE_NAME)  # A choice on the sign-in page would outrank the browser.
    translation.activate(user.language or translation.get_language_from_request(_without_cookies(request)))
    messages.success(request, _("Your choices were saved."))
    return response


def _without_cookies(request: HttpRequest) -> HttpRequest:
    bare = HttpRequest()
    bare.META = request.META
    return bare


@never_cache
def sessions_and_tokens(request: HttpRequest) -> HttpResponse:
    user, form = signed_in(request), TokenForm(request.POST or None)
    if form.is_valid():
        response, secret = redirect("tokens"), tokens.issue(user, form.cleaned_data["name"])[0]
        # The browser carries it to the next page. In the session, it would be in the database.
        response.set_cookie(
            NEW_TOKEN_COOKIE, secret, 60, path=request.path, secure=settings.HTTPS, httponly=True, samesite="Strict"
        )
        return response
    secret = request.COOKIES.get(NEW_TOKEN_COOKIE, "")
    context = {
        "form": form,
        "secret": secret if secret and tokens.is_of(user, secret) else "",
        "tokens": user.tokens.all(),
        "browsers": browsers.of(user, request.session.session_key),
    }
    page = render(request, "accounts/tokens.html", context)
    if secret:
        page.delete_cookie(NEW_TOKEN_COOKIE, request.path)
    return page


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    tokens.revoke(get_object_or_404(signed_in(request).tokens, pk=pk))
    messages.success(request, _("The token was revoked."))
    return redirect("tokens")


@require_POST
def end_session(request: HttpRequest, digest: str) -> HttpResponse:
    get_object_or_404(sessions.of(signed_in(request)), pk=digest).delete()
    audit.record("sessions_ended", count=1)
    messages.success(request, _("That browser was signed out."))
    return redirect("tokens")


@require_POST
def end_other_sessions(request: HttpRequest) -> HttpResponse:
    audit.record("sessions_ended", count=sessions.end_others_of(signed_in(request), request.session.session_key))
    messages.success(request, _("Your other browsers were signed out."))
    return redirect("tokens")
