"""A local user changes their own password."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from accounts import throttle
from accounts.lookups import signed_in
from common.problems import Problem

NOT_THE_PORTALS = _("%s signs in with a cluster's password, which can be changed only on that cluster.")


class PasswordForm(PasswordChangeForm):
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(signed_in(request), request.POST or None)
        self._visitor = throttle.Visitor.of(request)

    def clean_old_password(self) -> Any:
        """Counted as a sign-in, or whoever found a browser open could guess without limit."""
        name = self.user.get_username()
        try:
            with throttle.attempt(name, self._visitor, shown_as=name) as attempt:
                attempt.has_failed = True
                password = super().clean_old_password()
                attempt.has_failed = False
        except throttle.Throttled as problem:
            raise forms.ValidationError(problem.message, problem.code) from problem
        return password


@sensitive_post_parameters()
def change_password(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    if not user.is_local:
        raise Problem("not_local", NOT_THE_PORTALS % user, 409)
    form = PasswordForm(request)
    if not form.is_valid():
        return render(request, "accounts/password.html", {"form": form})
    update_session_auth_hash(request, form.save())
    messages.success(request, _("Your password was changed, and your other browsers were signed out."))
    return redirect("password")
