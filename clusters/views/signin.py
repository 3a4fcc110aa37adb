import time

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from accounts.lookups import signed_in
from accounts.throttle import Throttled
from accounts.turns import retry_context
from accounts.visitors import Visitor, remember_browser
from clusters.auth import signin
from clusters.auth.forms import SignInForm
from clusters.models import Cluster
from clusters.views.dialogues import relays_dialogue, turn_of
from common.problems import Problem

LAST_CLUSTER_COOKIE = f"{settings.COOKIE_PREFIX}hpcportal_cluster"
PROVEN_AT, PROOF_LASTS_SECONDS = "proven_at", 600


@login_not_required
@never_cache
@sensitive_post_parameters()
@relays_dialogue
def sign_in(request: HttpRequest) -> HttpResponse:
    form = SignInForm(
        request.POST or None, request.FILES or None, initial={"cluster": request.COOKIES.get(LAST_CLUSTER_COOKIE)}
    )
    throttled = None
    if form.is_valid():
        cluster = form.cleaned_data["cluster"]
        try:
            user = signin.sign_in(cluster, form.credential(), Visitor.of(request), turn_of(request))
        except Problem as problem:
            form.add_problem(problem)
            throttled = problem if isinstance(problem, Throttled) else None
        else:
            auth.login(request, user)
            request.session[PROVEN_AT] = time.time()
            response = redirect(_next_page(request))
            response.set_cookie(LAST_CLUSTER_COOKIE, cluster.name, 365 * 86400, secure=settings.HTTPS, httponly=True)
            remember_browser(request, response, cluster.account_of(form.cleaned_data["username"]))
            return response
    context = {
        "form": form,
        "has_clusters": Cluster.objects.filter(is_local=False).exists(),
        "is_demo": settings.LOCAL_HOME is not None,
        **({} if form.is_about_a_key else retry_context(form, throttled)),  # A page cannot send a file again.
    }
    page = render(request, "clusters/sign_in.html", context, status=429 if throttled else 200)
    if throttled:
        page["Retry-After"] = throttled.retry_after
    return page


@never_cache
@sensitive_post_parameters()
@relays_dialogue
def join(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    if user.is_local:
        raise Problem("local_account", _("A local account cannot be joined to another."))
    # A session alone proves too little: whoever found it open could add a login of their own for good.
    is_fresh = time.time() - request.session.get(PROVEN_AT, 0) < PROOF_LASTS_SECONDS
    form = SignInForm(request.POST or None, request.FILES or None)
    if is_fresh and form.is_valid():
        try:
            signin.join_login(
                user, form.cleaned_data["cluster"], form.credential(), Visitor.of(request), turn_of(request)
            )
        except Problem as problem:
            form.add_problem(problem)
        else:
            messages.success(request, _("Both logins now lead to this account."))
            return redirect("clusters")
    return render(request, "clusters/join.html", {"form": form, "is_fresh": is_fresh})


def _next_page(request: HttpRequest) -> str:
    wanted = request.GET.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, request.get_host())
    return wanted if is_ours else "home"
