from typing import Any

from django import forms
from django.core.validators import RegexValidator
from django.utils.translation import gettext_lazy as _

from clusters.fields import BashInput
from clusters.models import Cluster, Registration
from clusters.problems import ClusterProblem
from clusters.transport.keys import unlock_private_key
from clusters.transport.login import Credential
from common.problems import Problem

LOGIN = RegexValidator(r"\A[^\s:/\x00-\x1f]+\Z", _("A login has no spaces, colons or slashes."))
MAX_KEY_BYTES = 32 * 1024
SIGN_IN_FORGOTTEN = _("The portal no longer holds the password that you signed in with. Type it again.")


class CredentialForm(forms.Form):
    username = forms.CharField(
        label=_("Login"),
        max_length=100,
        validators=[LOGIN],
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none", "spellcheck": "false"}),
    )
    password = forms.CharField(
        label=_("Password"),
        max_length=1024,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )
    code = forms.CharField(
        label=_("One-time code"),
        max_length=100,
        required=False,
        help_text=_("Only if the cluster asks for one."),
        widget=forms.TextInput({"autocomplete": "one-time-code"}),
    )

    def credential(self) -> Credential:
        values = self.cleaned_data
        if private_key := values.get("private_key"):
            return Credential(values["username"], private_key=private_key)
        return Credential(values["username"], values["password"], values["code"])

    def add_problem(self, problem: Problem) -> None:
        self.add_error(problem.field if isinstance(problem, ClusterProblem) else None, problem.message)


class KeyOrPasswordForm(CredentialForm):
    private_key = forms.FileField(
        label=_("Private key"),
        required=False,
        help_text=_("Such as ~/.ssh/id_ed25519. The portal stores it encrypted. Give its passphrase as the password."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password"].required = False

    def clean_private_key(self) -> str:
        upload = self.cleaned_data["private_key"]
        try:
            return (
                unlock_private_key(upload.read(MAX_KEY_BYTES), self.cleaned_data.get("password", "")) if upload else ""
            )
        except ValueError as error:
            message = _("This is not an OpenSSH private key (Ed25519, ECDSA or RSA), or its passphrase is wrong.")
            raise forms.ValidationError(message) from error

    def require(self, *names: str) -> None:
        for name in names:
            if name not in self.errors and not self.cleaned_data.get(name):
                self.add_error(name, self.fields[name].error_messages["required"])


def cluster_field() -> forms.ModelChoiceField:
    clusters = Cluster.objects.filter(is_local=False)
    return forms.ModelChoiceField(clusters, label=_("Cluster"), to_field_name="name", empty_label=None)


def wants_key_field() -> forms.BooleanField:
    return forms.BooleanField(label=_("Follow my jobs while I am away"), required=False, initial=True)


class SignInForm(CredentialForm):
    cluster = cluster_field()
    field_order = ["cluster"]


class RegisterForm(KeyOrPasswordForm):
    METHODS = {
        "sign_in": _("Use my sign-in credentials"),
        "password": _("Use a login and password"),
        "own_key": _("Use a key of my own"),
        "key_service": _("Make a key for me to install on the cluster"),
    }
    NEEDS = {"password": ("username", "password"), "own_key": ("username", "private_key"), "key_service": ("username",)}

    cluster = cluster_field()
    method = forms.ChoiceField(label=_("Credentials"), widget=forms.RadioSelect)
    wants_key = wants_key_field()

    def __init__(self, *args: Any, can_reuse_sign_in: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].required = False
        methods = [item for item in self.METHODS.items() if item[0] != "sign_in" or can_reuse_sign_in]
        self.fields["method"].choices = methods  # type: ignore[attr-defined]
        self.fields["method"].initial = methods[0][0]
        self.fields["method"].error_messages["invalid_choice"] = SIGN_IN_FORGOTTEN

    def clean(self) -> None:
        self.require(*self.NEEDS.get(self.cleaned_data.get("method", ""), ()))
        if self.cleaned_data.get("method") != "own_key":
            self.cleaned_data["private_key"] = ""


class SetupLinesForm(forms.ModelForm):
    class Meta:
        model = Registration
        fields = ["setup_lines"]
        field_classes = {"setup_lines": BashInput}
        widgets = {"setup_lines": forms.Textarea({"rows": 3, "class": "font-monospace", "spellcheck": "false"})}
