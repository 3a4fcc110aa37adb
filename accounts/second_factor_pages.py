"""A local user turns their second factor on and off."""

import textwrap

import pyotp
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from accounts import second_factor, sessions
from accounts.forms import ProofForm, code_field, password_field
from accounts.lookups import signed_in
from accounts.passwords import require_own_password


class TurnOnForm(ProofForm):
    # Only the page has the secret until a code has shown that the app has it too.
    secret = forms.RegexField(r"\A[A-Z2-7]{32}\Z", widget=forms.HiddenInput)
    code = code_field(_("The six digits that the app now shows."))
    password = password_field()
    step = 0

    def check(self) -> None:
        super().check()
        self.step = second_factor.step_of(self.cleaned_data["secret"], self.cleaned_data["code"]) or 0
        if not self.step:
            raise forms.ValidationError({"code": _("This code is wrong. Check that your phone's clock is right.")})


class TurnOffForm(ProofForm):
    password = password_field()
    code = code_field()


@never_cache
@sensitive_post_parameters()
def second_factor_page(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    require_own_password(user)
    if user.has_second_factor:
        # Reloading the page of the recovery codes sends its form again.
        return redirect("second-factor") if request.POST else _while_on(request, TurnOffForm(request, user))
    form = TurnOnForm(request, user, initial={"secret": pyotp.random_base32()})
    if form.is_valid():
        codes = second_factor.turn_on(user, form.cleaned_data["secret"], form.step)
        request.session.cycle_key()  # A copy of this browser's cookie is another browser too.
        sessions.end_others_of(user, request.session.session_key)
        return render(request, "accounts/recovery_codes.html", {"codes": codes})
    if "secret" in form.errors:
        return redirect("second-factor")
    secret = form["secret"].value()
    uri = pyotp.TOTP(secret).provisioning_uri(user.username, issuer_name=request.get_host().replace(":", " "))
    context = {
        "form": form,
        "qr_code": _qr_code(uri),
        "key": " ".join(textwrap.wrap(secret, 4)),
    }
    return render(request, "accounts/second_factor_off.html", context)


@require_POST
@never_cache
@sensitive_post_parameters()
def turn_off(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    if user.has_second_factor:
        form = TurnOffForm(request, user)
        if not form.is_valid():
            return _while_on(request, form)
        second_factor.turn_off(user)
        messages.success(request, _("Your second factor is off."))
    return redirect("second-factor")


def _qr_code(text: str) -> str:
    import segno  # Slow to import, and few processes need it.

    return segno.make(text).svg_data_uri(scale=4, light="white")


def _while_on(request: HttpRequest, form: TurnOffForm) -> HttpResponse:
    context = {"form": form, "codes_left": form.user.second_factor.recovery_codes.count()}
    return render(request, "accounts/second_factor_on.html", context)
