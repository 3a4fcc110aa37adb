from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.utils.translation import gettext_lazy as _

from accounts import throttle
from accounts.models import ApiToken, User


class LocalSignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": _("The user name or password is wrong.")}
    throttled: throttle.Throttled | None = None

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
        except throttle.Throttled as problem:
            self.throttled = problem
            raise forms.ValidationError(problem.message, problem.code) from problem
        return self.cleaned_data

    def confirm_login_allowed(self, user: Any) -> None:
        if not user.is_local:
            raise self.get_invalid_login_error()


class TokenForm(forms.ModelForm):
    class Meta:
        model = ApiToken
        fields = ["name"]
        labels = {"name": _("What is it for?")}
