"""Personal templates."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.lookups import signed_in
from common.problems import Problem
from jobs import saved
from jobs.forms import from_template
from jobs.forms.submit import SubmitForm
from jobs.views.submit import filled_form, target

MAX_TITLE = 100


@require_POST
def save(request: HttpRequest, cluster: str, application: str) -> HttpResponse:
    chosen, registration = target(request, cluster, application)
    form = SubmitForm(request.POST, user=signed_in(request), application=chosen, registration=registration)
    form.fields["name"].required = False
    title = " ".join((request.POST.get("title") or request.POST.get("name", "")).replace("\0", "").split())[:MAX_TITLE]
    if not form.is_valid() or not title:
        raise Problem("invalid", _("Mend the fields that are named above first.") if title else _("Give it a title."))
    template, left_out = saved.save(title, form.submission())
    return render(request, "jobs/_saved.html", {"template": template, "left_out": left_out})


def use(request: HttpRequest, pk: int) -> HttpResponse:
    template = get_object_or_404(signed_in(request).templates, pk=pk)
    if (application := template.current_application) is None:
        where = {"cluster": template.cluster.name} if template.cluster else {}
        return redirect(reverse("submit", query=where | {"template": pk}))
    return filled_form(request, application, from_template.initial_values(template))


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(signed_in(request).templates, pk=pk).delete()
    messages.success(request, _("The template was deleted."))
    return redirect("submit")
