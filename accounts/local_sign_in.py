"""A local account signs in: its password, then a code if it has a second factor."""

import time
from typing import Any

from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from accounts.forms import LocalSignInForm, ProofForm, code_field
from accounts.models import User
from accounts.throttle import Throttled
from accounts.turns import retry_context
from accounts.visitors import remember_browser

AWAITS_CODE, SECONDS_FOR_CODE = "awaits_code", 300


class LocalSignIn(LoginView):
    template_name = "accounts/local_sign_in.html"
    form_class = LocalSignInForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        return context | retry_context(context["form"], context["form"].throttled)

    def form_valid(self, form: Any) -> HttpResponse:
        user = form.get_user()
        if not form.needs_code:
            return _let_in(self.request, user, self.get_success_url())
        auth.logout(self.request)  # The password's proof goes into a session that nobody else can have the key of.
        self.request.session[AWAITS_CODE] = {
            "user": user.pk,
            "password": user.get_session_auth_hash(),
            "until": time.time() + SECONDS_FOR_CODE,
            "next": self.get_success_url(),
        }
        return redirect("local-code")

    def form_invalid(self, form: Any) -> HttpResponse:
        return _with_status(super().form_invalid(form), form.throttled)


class CodeForm(ProofForm):
    code = code_field()
    code.widget.attrs["autofocus"] = True


@login_not_required
@never_cache
@sensitive_post_parameters()
def ask_for_code(request: HttpRequest) -> HttpResponse:
    waiting = request.session.get(AWAITS_CODE, {})
    user = User.objects.filter(pk=waiting.get("user"), is_active=True, second_factor__isnull=False).first()
    if user is None or waiting["until"] < time.time() or waiting["password"] != user.get_session_auth_hash():
        return redirect("local-sign-in")
    form = CodeForm(request, user)
    if form.is_valid():
        del request.session[AWAITS_CODE]
        return _let_in(request, user, waiting["next"])
    return _with_status(render(request, "accounts/local_code.html", {"form": form}), form.throttled)


def _let_in(request: HttpRequest, user: User, next_page: str) -> HttpResponse:
    auth.login(request, user)
    response = HttpResponseRedirect(next_page)
    remember_browser(request, response, user.username)
    return response


def _with_status(page: HttpResponse, throttled: Throttled | None) -> HttpResponse:
    if throttled:
        page.status_code, page["Retry-After"] = throttled.status, throttled.retry_after
    return page
