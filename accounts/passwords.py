"""A local user changes their own password."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import SetPasswordMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from accounts.forms import ProofForm, code_field, password_field
from accounts.lookups import signed_in
from accounts.models import User
from common.problems import Problem

NOT_THE_PORTALS = _("%s signs in with a cluster's password, which can be changed only on that cluster.")
FROM_PROVIDER = _("%s signs in through single sign-on, and cannot have a password here.")


def require_own_password(user: User) -> None:
    """Raises Problem unless the account is one whose password the portal keeps."""
    if not user.is_local or user.is_from_provider:
        raise Problem("not_local", (FROM_PROVIDER if user.is_local else NOT_THE_PORTALS) % user, 409)


class PasswordForm(SetPasswordMixin, ProofForm):
    old_password = password_field(_("Old password"))
    new_password1, new_password2 = SetPasswordMixin.create_password_fields(
        _("New password"), _("New password confirmation")
    )
    code = code_field()

    def __init__(self, request: HttpRequest, user: User) -> None:
        super().__init__(request, user)
        if not user.has_second_factor:
            del self.fields["code"]

    def clean(self) -> None:
        self.validate_passwords("new_password1", "new_password2")
        self.validate_password_for_user(self.user, "new_password2")
        super().clean()


@sensitive_post_parameters()
def change_password(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    require_own_password(user)
    form = PasswordForm(request, user)
    if not form.is_valid():
        return render(request, "accounts/password.html", {"form": form})
    update_session_auth_hash(request, form.set_password_and_save(user, "new_password1"))
    messages.success(request, _("Your password was changed, and your other browsers were signed out."))
    return redirect("password")
