from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from accounts import second_factor, throttle
from accounts.models import ApiToken, User
from common.problems import Problem


class _HalfProven(Exception):
    """Leaves an attempt as neither a failure nor a success, which would forgive the wrong codes before it."""


class LocalSignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": _("The user name or password is wrong.")}
    throttled: throttle.Throttled | None = None
    needs_code = False

    def clean(self) -> dict[str, Any]:
        if self.errors or self.request is None:
            return self.cleaned_data
        name, visitor = self.cleaned_data["username"], throttle.Visitor.of(self.request)
        shown_as = name if User.objects.filter(username=name).exists() else ""
        try:
            with throttle.attempt(name, visitor, shown_as=shown_as) as attempt:
                attempt.has_failed = True
                super().clean()
                attempt.has_failed = False
                if User.objects.get(username=name).has_second_factor:
                    raise _HalfProven
        except _HalfProven:
            self.needs_code = True
        except throttle.Throttled as problem:
            self.throttled = problem
            raise forms.ValidationError(problem.message, problem.code) from problem
        return self.cleaned_data

    def confirm_login_allowed(self, user: Any) -> None:
        if not user.is_local or user.is_from_provider:
            raise self.get_invalid_login_error()


def password_field(label: Any = None) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "current-password"})
    return forms.CharField(label=label or _("Password"), strip=False, widget=widget)


def code_field(help_text: Any = None) -> forms.CharField:
    help_text = help_text or _("From your authenticator app, or one of your recovery codes.")
    widget = forms.TextInput({"autocomplete": "one-time-code", "autocapitalize": "none", "spellcheck": "false"})
    return forms.CharField(label=_("One-time code"), max_length=100, help_text=help_text, widget=widget)


class ProofForm(forms.Form):
    """A known user proves who they are. It counts as a sign-in, or a browser left open could guess without limit."""

    throttled: throttle.Throttled | None = None

    def __init__(self, request: HttpRequest, user: User, **kwargs: Any) -> None:
        super().__init__(request.POST or None, **kwargs)
        self.user, self._visitor = user, throttle.Visitor.of(request)

    def clean(self) -> None:
        if self.errors:  # A code works once, so it is not spent on a form that has to be sent again.
            return
        try:
            with throttle.attempt(self.user.username, self._visitor, shown_as=self.user.username) as attempt:
                attempt.has_failed = True
                self.check()
                attempt.has_failed = False
        except throttle.Throttled as problem:
            self.throttled = problem
            raise forms.ValidationError(problem.message, problem.code) from problem

    def check(self) -> None:
        """Raises ValidationError."""
        for name in {"password", "old_password"} & self.fields.keys():
            if not self.user.check_password(self.cleaned_data[name]):
                raise forms.ValidationError({name: _("Your password was entered incorrectly.")})
        if self.user.has_second_factor:
            try:
                second_factor.use_code(self.user, self.cleaned_data.get("code", ""))
            except Problem as problem:
                raise forms.ValidationError(problem.message, problem.code) from problem


class TokenForm(forms.ModelForm):
    class Meta:
        model = ApiToken
        fields = ["name"]
        labels = {"name": _("What is it for?")}
