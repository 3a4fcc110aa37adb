from typing import Any

from django import forms
from django.core.validators import RegexValidator
from django.utils.translation import gettext_lazy as _

from clusters.fields import BashInput
from clusters.models import Cluster, Registration
from clusters.problems import ClusterProblem
from clusters.transport import unlocking
from clusters.transport.certificates import Certificate
from clusters.transport.keys import Key, public_key_of
from clusters.transport.login import Credential
from common.problems import Problem

LOGIN = RegexValidator(r"\A[^\s:/\x00-\x1f]+\Z", _("A login has no spaces, colons or slashes."))
MAX_KEY_BYTES = 32 * 1024
SIGN_IN_FORGOTTEN = _("The portal no longer holds the password that you signed in with. Type it again.")


def login_field() -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "username", "autocapitalize": "none", "spellcheck": "false"})
    return forms.CharField(label=_("Login"), max_length=100, validators=[LOGIN], widget=widget)


def password_field(*, required: bool) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "current-password"})
    return forms.CharField(label=_("Password"), max_length=1024, strip=False, required=required, widget=widget)


class CredentialForm(forms.Form):
    """What the cluster asks beyond this is relayed on a page of its own, which sends the form again without secrets."""

    SECRETS = ("password", "private_key", "certificate")

    username = login_field()
    password = password_field(required=False)
    private_key = forms.FileField(
        label=_("Private key"),
        required=False,
        help_text=_("Such as ~/.ssh/id_ed25519. Give its passphrase as the password."),
    )
    certificate = forms.FileField(
        label=_("Certificate"), required=False, help_text=_("Only if the key has one, such as id_ed25519-cert.pub.")
    )

    def clean_private_key(self) -> str:
        upload, passphrase = self.cleaned_data["private_key"], self.cleaned_data.get("password", "")
        try:
            return unlocking.unlock(upload.read(MAX_KEY_BYTES), passphrase) if upload else ""
        except ValueError as error:
            message = _(
                "This is not an OpenSSH private key (Ed25519, ECDSA, or RSA of 1,024 to 8,192 bits), or its passphrase "
                "is wrong."
            )
            raise forms.ValidationError(message) from error
        except unlocking.TooCostly as error:
            message = _("This key takes too long to unlock. Give a copy that has fewer rounds (ssh-keygen -p -a 100).")
            raise forms.ValidationError(message) from error
        except unlocking.Busy as error:
            raise forms.ValidationError(_("The portal is busy with other keys. Try again in a moment.")) from error

    def clean_certificate(self) -> str:
        upload, private_key = self.cleaned_data["certificate"], self.cleaned_data.get("private_key")
        if not upload or private_key is None:
            return ""
        try:
            certificate = Certificate.read(upload.read(MAX_KEY_BYTES))
        except ValueError as error:
            raise forms.ValidationError(_("This is not a user's OpenSSH certificate.")) from error
        if not private_key or certificate.public_key != public_key_of(private_key):
            raise forms.ValidationError(_("Give the private key that this certificate is for."))
        if certificate.has_expired:
            raise forms.ValidationError(_("This certificate has expired. Get a new one from your centre."))
        return certificate.text

    def credential(self) -> Credential:
        values = self.cleaned_data
        if values["private_key"]:
            return Credential(values["username"], key=Key(values["private_key"], values["certificate"]))
        return Credential(values["username"], values["password"])

    def add_problem(self, problem: Problem) -> None:
        is_of_the_login = isinstance(problem, ClusterProblem) and problem.field == "username"
        field = "username" if is_of_the_login else "password" if problem.code == "password_refused" else None
        self.add_error(field, problem.message)

    @property
    def is_about_a_key(self) -> bool:
        return bool(self.files)


def cluster_field() -> forms.ModelChoiceField:
    clusters = Cluster.objects.filter(is_local=False)
    return forms.ModelChoiceField(clusters, label=_("Cluster"), to_field_name="name", empty_label=None)


def wants_key_field() -> forms.BooleanField:
    return forms.BooleanField(label=_("Follow my jobs while I am away"), required=False, initial=True)


class SignInForm(CredentialForm):
    cluster = cluster_field()
    field_order = ["cluster"]


class RegisterForm(CredentialForm):
    METHODS = {
        "sign_in": _("Use my sign-in credentials"),
        "password": _("Use a login and password"),
        "own_key": _("Use a key of my own"),
        "key_service": _("Make a key for me to install on the cluster"),
    }
    NEEDS = {"password": ("username",), "own_key": ("username", "private_key"), "key_service": ("username",)}

    cluster = cluster_field()
    method = forms.ChoiceField(label=_("Credentials"), widget=forms.RadioSelect)
    wants_key = wants_key_field()

    def __init__(self, *args: Any, clusters: list[Cluster], can_reuse_sign_in: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].required = False
        self.fields["private_key"].help_text = _(
            "Such as ~/.ssh/id_ed25519. The portal stores it encrypted. Give its passphrase as the password."
        )
        self.fields["cluster"].queryset = Cluster.objects.filter(pk__in=[each.pk for each in clusters])  # type: ignore[attr-defined]
        # A form that asks for a key all the same is told why it gets none.
        has = {"sign_in": can_reuse_sign_in, "key_service": self.is_bound or any(each.allows_keys for each in clusters)}
        methods = [item for item in self.METHODS.items() if has.get(item[0], True)]
        self.fields["method"].choices = methods  # type: ignore[attr-defined]
        self.fields["method"].initial = methods[0][0]
        self.fields["method"].error_messages["invalid_choice"] = SIGN_IN_FORGOTTEN

    def clean(self) -> None:
        for name in self.NEEDS.get(self.cleaned_data.get("method", ""), ()):
            is_known = name in self.SECRETS and "dialogue" in self.data
            if not (name in self.errors or self.cleaned_data.get(name) or is_known):
                self.add_error(name, self.fields[name].error_messages["required"])
        if self.cleaned_data.get("method") != "own_key":
            self.cleaned_data["private_key"] = ""


class SetupLinesForm(forms.ModelForm):
    class Meta:
        model = Registration
        fields = ["setup_lines"]
        field_classes = {"setup_lines": BashInput}
        widgets = {"setup_lines": forms.Textarea({"rows": 3, "class": "font-monospace", "spellcheck": "false"})}
