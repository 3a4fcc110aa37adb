"""The action "Test connection": show each host's key, and pin it once an administrator has confirmed it."""

from dataclasses import dataclass

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts.visitors import Visitor
from clusters import access
from clusters.access import host_keys
from clusters.auth import logins
from clusters.auth.forms import login_field, password_field
from clusters.models import Cluster, ClusterStatus
from clusters.models.cluster import host_keys_in
from clusters.transport.keys import fingerprint, parse_public_key
from clusters.transport.login import Credential
from common.problems import Problem


class JumpHostForm(forms.Form):
    username = login_field()
    password = password_field(required=True)
    code = forms.CharField(
        label=gettext_lazy("One-time code"),
        max_length=100,
        required=False,
        help_text=gettext_lazy("Only if the cluster asks for one."),
    )

    def credential(self) -> Credential:
        return Credential(*(self.cleaned_data[name] for name in self.fields))


@dataclass
class ShownKey:
    cluster: Cluster
    field: str = "host_keys"
    host: str = ""
    key: str = ""
    is_pinned: bool = False
    pinned: tuple[str, ...] = ()  # Fingerprints.
    problem: str = ""
    needs_credential: bool = False

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.key)


def test_connection(model_admin: admin.ModelAdmin, request: HttpRequest, clusters: QuerySet[Cluster]) -> HttpResponse:
    if "key" in request.POST:
        for cluster in clusters[:1]:
            _pin(model_admin, request, cluster)
        return redirect(request.get_full_path())
    form = JumpHostForm(request.POST if "password" in request.POST else None)
    credential = form.credential() if form.is_valid() else None
    context = {
        **model_admin.admin_site.each_context(request),
        "title": _("Test connection"),
        "opts": model_admin.opts,
        "form": form,
        "observations": [
            _look(cluster, credential, Visitor.of(request)) for cluster in clusters.filter(is_local=False)
        ],
    }
    return TemplateResponse(request, "admin/clusters/test_connection.html", context)


def _look(cluster: Cluster, credential: Credential | None, visitor: Visitor) -> ShownKey:
    """The first host on the way to the cluster whose key is not pinned, or else the login node."""
    endpoint = cluster.endpoint
    hops = [("jump_host_keys", endpoint.jump)] if endpoint.jump else []
    try:
        for field, hop in [*hops, ("host_keys", endpoint)]:
            if not hop.jump:
                with access.explained(cluster):
                    key = host_keys.first_unpinned(hop)
            elif credential:
                with logins.counted(cluster, credential.login, visitor):
                    key = host_keys.behind_jump_host(credential, hop)
            else:
                return ShownKey(cluster, needs_credential=True)
            pinned = tuple(map(fingerprint, hop.host_keys))
            observation = ShownKey(cluster, field, f"{hop.host}:{hop.port}", key, key in hop.host_keys, pinned)
            if not observation.is_pinned:
                break
    except Problem as problem:
        return ShownKey(cluster, problem=problem.message)
    return observation


def _pin(model_admin: admin.ModelAdmin, request: HttpRequest, cluster: Cluster) -> None:
    """Pins the very key that was shown, whatever the host would show now. Others stay, unless they were ticked."""
    try:
        key = parse_public_key(request.POST["key"])
    except ValueError as error:
        raise Problem("invalid", _("This is not a host key.")) from error
    field = "jump_host_keys" if request.POST.get("field") == "jump_host_keys" else "host_keys"
    unpinned = request.POST.getlist("unpin")
    lines = [
        line
        for line in getattr(cluster, field).splitlines()
        if not any(each == key or fingerprint(each) in unpinned for each in host_keys_in(line))
    ]
    setattr(cluster, field, "\n".join([*lines, key]))
    cluster.save(update_fields=[field])
    ClusterStatus.objects.filter(cluster=cluster).update(**ClusterStatus.NO_PROBLEM)
    model_admin.log_change(request, cluster, [{"changed": {"fields": [field]}}])
    model_admin.message_user(
        request, _("Pinned %(key)s for %(cluster)s.") % {"key": fingerprint(key), "cluster": cluster}
    )
