"""Asking for help."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.lookups import signed_in
from colleagues.forms import HelpForm
from colleagues.help import asking, drafts
from common.problems import Problem
from common.queries import whole_number
from jobs.lookups import own_job


def ask(request: HttpRequest, pk: str) -> HttpResponse:
    job = own_job(request, pk)
    if request.method != "POST":
        draft = drafts.of(job, whole_number(request.GET.get("task", "").strip()) if job.is_array else None)
        form = HelpForm(initial={"draft": draft.signed, "parts": drafts.OPTIONAL})
    else:
        form = HelpForm(request.POST)
        try:
            draft = drafts.Draft.unsigned(request.POST.get("draft", ""), job)
        except Problem as problem:  # Their message is kept, beside a new preview.
            draft, data = drafts.of(job), request.POST.copy()
            data["draft"] = draft.signed
            form = HelpForm(data)
            form.add_error(None, problem.message)
        if form.is_valid():
            left_out = set(drafts.OPTIONAL) - set(form.cleaned_data["parts"])
            try:
                sent = asking.send(job.user, draft, form.cleaned_data["message"], left_out)
            except Problem as problem:
                form.add_error(None, problem.message)
            else:
                messages.success(request, _("Your request was sent to the centre's staff."))
                return redirect(sent)
    context = {
        "job": job,
        "form": form,
        "draft": draft,
        "parts": drafts.titled(draft.parts),
        "task": {"index": draft.task},
    }
    return render(request, "colleagues/ask.html", context)


def sent_request(request: HttpRequest, pk: str) -> HttpResponse:
    found = get_object_or_404(signed_in(request).help_requests, pk=pk)
    return render(request, "colleagues/help_request.html", {"sent": found, "parts": drafts.titled(found.parts)})


@require_POST
def withdraw(request: HttpRequest, pk: str) -> HttpResponse:
    found = get_object_or_404(signed_in(request).help_requests, pk=pk)
    asking.withdraw(found.row())
    return redirect(found)
