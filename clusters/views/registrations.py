from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from accounts.lookups import signed_in
from accounts.models import User
from accounts.visitors import Visitor
from clusters.access import connections, ways
from clusters.auth import authorized_keys, credentials, installed_keys, signin
from clusters.auth.dialogues import Turn
from clusters.auth.forms import SIGN_IN_FORGOTTEN, RegisterForm, SetupLinesForm
from clusters.auth.logins import try_login
from clusters.lookups import own_registration
from clusters.models import Cluster, Registration
from clusters.views.dialogues import relays_dialogue, turn_of
from clusters.views.signin import LAST_CLUSTER_COOKIE
from common.problems import Problem


@sensitive_post_parameters()
@relays_dialogue
def register(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    again = (
        user.registrations.active().filter(cluster__name=request.GET.get("cluster"), cluster__is_local=False).first()
    )
    clusters = [again.cluster] if again else list(Cluster.objects.filter(is_local=False))
    wanted = request.GET.get("cluster") or request.COOKIES.get(LAST_CLUSTER_COOKIE)
    cluster = next((cluster for cluster in clusters if cluster.name == wanted), clusters[0] if clusters else None)
    known = user.registrations.filter(cluster=cluster).last() or user.identities.first()
    form = RegisterForm(
        request.POST or None,
        request.FILES or None,
        initial={"cluster": cluster, "username": known.login if known else ""},
        clusters=clusters,
        can_reuse_sign_in=signin.can_reuse_sign_in(user, clusters),
    )
    is_first = not user.registrations.filter(is_active=True).exists()
    if form.is_valid():
        try:
            registration = _register(user, form, Visitor.of(request), turn_of(request))
        except Problem as problem:
            if form.cleaned_data["method"] == "password":
                form.add_problem(problem)
            else:
                form.add_error(None, problem.message)
        else:
            awaits_key = form.cleaned_data["method"] == "key_service" and not registration.has_key
            messages.success(request, _outcome(registration, awaits_key))
            return redirect("submit" if is_first and not awaits_key else "clusters")
    keyed = [each for each in (cluster, *clusters) if each and each.allows_keys]
    expires_at = timezone.now() + installed_keys.KEY_LIFETIME
    context = {
        "form": form,
        "again": again,
        "is_first": is_first,
        "key_line": authorized_keys.line_for("ssh-ed25519 AAAA…", keyed[0], expires_at, ["…"]) if keyed else "",
        "keyless": [each for each in clusters if not each.allows_keys],
    }
    return render(request, "clusters/register.html", context)


def _register(user: User, form: RegisterForm, visitor: Visitor, turn: Turn) -> Registration:
    values = form.cleaned_data
    cluster, method = values["cluster"], values["method"]
    if method == "key_service":
        return credentials.register_for_key_service(user, cluster, values["username"])
    login = (
        signin.reuse_sign_in(user, cluster, visitor, turn)
        if method == "sign_in"
        else try_login(cluster, form.credential(), visitor, turn)
    )
    if login is None:
        raise Problem("sign_in_forgotten", str(SIGN_IN_FORGOTTEN))
    if login.key:
        return credentials.register_own_key(user, login)
    return credentials.register(user, login, wants_key=values["wants_key"])


def _outcome(registration: Registration, awaits_key: bool) -> str:
    outcomes = {
        "certificate": _("%s is registered. The portal logs in with short-lived certificates, and stores nothing."),
        "key": _("%s is registered. The portal follows your jobs there with a key, and keeps no password."),
        "password": _("%s is registered, without a key. The portal follows your jobs for 12 hours after each sign-in."),
        "connection": _("%s is registered. The portal keeps this connection open to follow your jobs."),
    }
    awaiting = _("Now install the public key below on %s, then choose “Try the key”.")
    return (awaiting if awaits_key else outcomes[ways.of(registration).code]) % registration.cluster


@require_POST
def test(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    try:
        version = credentials.test(registration)
    except Problem as problem:
        messages.error(request, problem.message)
    else:
        values = {"who": registration, "scheduler": registration.cluster.adapter.title, "version": version}
        if version:
            messages.success(
                request, _("It works: logged in as %(who)s, and found %(scheduler)s %(version)s.") % values
            )
        else:
            messages.warning(request, _("Logged in as %(who)s, but %(scheduler)s's commands were not found.") % values)
    return redirect("clusters")


@require_POST
@sensitive_post_parameters()
@relays_dialogue
def try_key(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    if "login" in request.POST:
        registration = get_object_or_404(registration.awaiting_keys(), login=request.POST["login"])
    try:
        credentials.try_key(registration, Visitor.of(request), turn_of(request))
    except Problem as problem:
        messages.error(request, problem.message)
    else:
        messages.success(request, _("The key works. The portal follows your jobs with it from now on."))
    return redirect("clusters")


@require_POST
def disconnect(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    connections.close(connections.Owner.of(registration))
    messages.success(request, _("The connection to %s was closed.") % registration.cluster)
    return redirect("tokens")


@require_POST
def discard_key(request: HttpRequest, cluster: str) -> HttpResponse:
    awaiting = get_object_or_404(own_registration(request, cluster).awaiting_keys(), login=request.POST.get("login"))
    credentials.discard_credential(awaiting)
    messages.success(request, _("The key for %s was discarded.") % awaiting.login)
    return redirect("clusters")


@require_POST
def revoke(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    if registration.cluster.is_local:
        raise Problem("demo", _("The demo's cluster cannot be revoked."))
    if credentials.revoke(registration):
        messages.success(request, _("The portal no longer has access to %s.") % registration.cluster)
    else:
        message = _(
            "The portal has destroyed its key for %s, but could not reach your ~/.ssh/authorized_keys. "
            "It takes its line out when you next sign in."
        )
        messages.warning(request, message % registration.cluster)
    return redirect("clusters")


@require_POST
def save_setup_lines(request: HttpRequest, cluster: str) -> HttpResponse:
    form = SetupLinesForm(request.POST, instance=own_registration(request, cluster))
    if not form.is_valid():
        raise Problem("invalid", " ".join(map(str, form.errors["setup_lines"])))
    form.save(commit=False).save(update_fields=["setup_lines"])
    messages.success(request, _("Your set-up lines were saved."))
    return redirect("clusters")
