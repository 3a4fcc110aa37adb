"""Add a cluster from its host name, in the browser: confirm its key, log in, see what was found, run a test job."""

from typing import Any

from django import forms
from django.contrib.auth.decorators import user_passes_test
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from accounts.lookups import signed_in
from accounts.visitors import Visitor
from clusters import access
from clusters.auth import credentials, realms
from clusters.auth.forms import CredentialForm, wants_key_field
from clusters.auth.logins import try_login
from clusters.models import Application, Cluster
from clusters.models.cluster import HOST, PORT, scheduler_choices, validate_host_keys
from clusters.site import discovery, reconciling
from clusters.transport.keys import fingerprint
from clusters.views.dialogues import relays_dialogue, turn_of
from common.problems import Problem
from jobs.planning import findings
from jobs.planning.submission import Submission
from jobs.submitting import creation, node_check

superusers_only = user_passes_test(lambda user: user.is_superuser, "local-sign-in")


class HostForm(forms.Form):
    host = forms.CharField(
        label=_("Login node"), max_length=255, validators=[HOST], help_text=_("As you give it to ssh.")
    )
    port = forms.IntegerField(label=_("Port"), initial=22, validators=PORT)
    name = forms.SlugField(
        label=_("Short name"), max_length=50, help_text=_("For URLs. Name an existing cluster to bring it up to date.")
    )


class LoginForm(CredentialForm):
    host_key = forms.CharField(widget=forms.HiddenInput, validators=[validate_host_keys])
    scheduler = forms.ChoiceField(
        label=_("Scheduler"), choices=[("", _("Detect it")), *scheduler_choices()], required=False
    )
    prologue = forms.CharField(
        label=_("Prologue for commands"), required=False, help_text=_("Only if needed, such as “module load slurm”.")
    )
    allows_keys = Cluster._meta.get_field("allows_keys").formfield()
    sends_push = Cluster._meta.get_field("sends_push").formfield()
    same_logins_as = forms.ModelChoiceField(
        Cluster.objects.filter(is_local=False),
        label=_("Same logins as"),
        required=False,
        to_field_name="name",
        empty_label=_("No other cluster"),
        help_text=_("Where one login is one person on both clusters, they get one account for both."),
    )
    wants_key = wants_key_field()

    def __init__(self, *args: Any, cluster: Cluster, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        others = Cluster.objects.filter(is_local=False).exclude(name=cluster.name)
        # Leaving a realm is for the admin.
        self.fields["same_logins_as"].queryset = others.none() if cluster.realm else others  # type: ignore[attr-defined]
        self.fields["wants_key"].help_text = _("With a key for your own login, if the site's policy allows keys.")
        self.initial.update(allows_keys=cluster.allows_keys, sends_push=cluster.sends_push)


@superusers_only
@sensitive_post_parameters()
@relays_dialogue
def add_cluster(request: HttpRequest) -> HttpResponse:
    found = request.session.get("found_cluster") if "found" in request.GET else None
    if found and (added := Cluster.objects.filter(pk=found["pk"]).first()):
        return render(request, "onboarding/found.html", found | {"cluster": added})
    host_form = HostForm(request.POST or None, initial=request.GET.dict())
    context: dict[str, Any] = {"host_form": host_form}
    if not host_form.is_valid():
        return render(request, "onboarding/host.html", context)
    try:
        cluster = discovery.cluster_at(**host_form.cleaned_data)
        is_pinned = bool(cluster.host_keys)
        host_key = request.POST.get("host_key") or discovery.host_key_of(cluster)
    except Problem as problem:
        host_form.add_error(None, problem.message)
        return render(request, "onboarding/host.html", context)

    sent = (request.POST, request.FILES) if "host_key" in request.POST else ()
    form = LoginForm(*sent, cluster=cluster, initial={"host_key": host_key})
    if form.is_valid():
        try:
            request.session["found_cluster"] = _discover(request, cluster, form)
            return redirect(f"{request.path}?found")  # Or reloading would send the password and its used code again.
        except Problem as problem:
            form.add_problem(problem)
    if "host_key" in form.errors:
        return redirect("add-cluster")
    context |= {"form": form, "cluster": cluster, "fingerprint": fingerprint(host_key), "is_pinned": is_pinned}
    return render(request, "onboarding/login.html", context)


def _discover(request: HttpRequest, cluster: Cluster, form: LoginForm) -> dict[str, Any]:
    values, user = form.cleaned_data, signed_in(request)
    cluster.host_keys = cluster.host_keys or values["host_key"]
    cluster.scheduler = values["scheduler"] or cluster.scheduler
    cluster.command_prologue = values["prologue"] or cluster.command_prologue
    is_newly_allowed = values["allows_keys"] and not cluster.allows_keys
    cluster.allows_keys, cluster.sends_push = values["allows_keys"], values["sends_push"]
    login = try_login(cluster, form.credential(), Visitor.of(request), turn_of(request))
    # The question named second factors.
    cluster.keys_after_code |= is_newly_allowed and login.connection.admission.used_code
    try:
        found = discovery.discover(login)
    except Problem:
        login.connection.close()
        raise
    changes = list(map(str, reconciling.apply(cluster, found)))
    context = {"pk": cluster.pk, "version": found.version, "changes": changes}
    context["how_users_log_in"] = discovery.how_users_log_in(login)
    if values["same_logins_as"]:
        realms.share(cluster, values["same_logins_as"])
    try:
        if login.key:
            credentials.register_own_key(user, login)
        else:
            credentials.register(user, login, wants_key=values["wants_key"])
    except Problem as problem:
        context["problem"] = {"code": problem.code, "message": problem.message}
    return context


@superusers_only
@require_POST
def test_job(request: HttpRequest, cluster: str) -> HttpResponse:
    application = get_object_or_404(Application.objects.filter(cluster__name=cluster)[:1])
    registration = access.registration_of(signed_in(request), application.cluster)
    asked = node_check.smallest_request(application, registration.groups, registration.accounts)
    try:
        return redirect(
            creation.create_job(Submission(registration.user, application, asked, script_text=node_check.SCRIPT))
        )
    except creation.Refusal as refusal:
        raise Problem("refused", " ".join(map(findings.sentence, refusal.findings))) from refusal
