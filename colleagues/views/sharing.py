"""An owner's pages: sharing something, opening its files, and ending that."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.lookups import signed_in
from colleagues import readers, runs, shares
from colleagues.files import grants, survey
from colleagues.forms import ShareForm
from colleagues.lookups import own_share, own_subject
from colleagues.models import Keeper, Share
from common.problems import Problem

PAGE_SIZE = 50


def overview(request: HttpRequest) -> HttpResponse:
    user, is_mine = signed_in(request), request.GET.get("by") == "me"
    found = shares.made_by(user) if is_mine else readers.shared_with(user)
    context = {
        "is_mine": is_mine,
        "page": Paginator(found, PAGE_SIZE).get_page(request.GET.get("page")),
        "stuck": Keeper.objects.filter(registration__user=user).exclude(problem="").select_related("registration"),
        "help_requests": user.help_requests.defer("parts")[:PAGE_SIZE],
    }
    return render(request, "colleagues/overview.html", context)


def share(request: HttpRequest, kind: str, pk: str) -> HttpResponse:
    subject = own_subject(request, kind, pk)
    registration, form = shares.registration_for(subject), ShareForm(request.POST or None)
    if form.is_valid():
        try:
            made = shares.create(subject, form.cleaned_data["name"], is_for_a_group=form.data["kind"] == "group")
        except Problem as problem:
            form.add_error("name", problem.message)
        else:
            return redirect("share", made.pk)
    context = {"kind": kind, "subject": subject, "registration": registration, "shares": shares.of(subject)}
    return render(request, "colleagues/new.html", context | {"form": form})


def details(request: HttpRequest, pk: str) -> HttpResponse:
    found = own_share(request, pk)
    link = request.build_absolute_uri(found.get_absolute_url())
    return render(request, "colleagues/share.html", {"share": found, "link": link, "others_url": _form_url(found)})


def files(request: HttpRequest, pk: str) -> HttpResponse:
    found = own_share(request, pk)
    return render(request, "colleagues/_files.html", {"share": found, "survey": survey.of(found)})


@require_POST
def grant(request: HttpRequest, pk: str) -> HttpResponse:
    found = own_share(request, pk)
    try:
        grants.grant(found, request.POST.get("digest") or "none")
    except Problem as problem:
        messages.error(request, problem.message)
    else:
        messages.success(request, _("Access was granted, until the share ends."))
    return redirect("share", pk)


@require_POST
def end(request: HttpRequest, pk: str) -> HttpResponse:
    own_share(request, pk).delete()
    messages.success(request, _("The share has ended. Any access to files that only it needed is being taken back."))
    return redirect(reverse("shared", query={"by": "me"}))


def _form_url(share: Share) -> str:
    subject = runs.job_of(share) if share.job else share.subject
    return reverse(f"share-{share.kind}", args=[subject.pk])
