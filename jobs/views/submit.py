"""+ Job Submission."""

import hashlib
import secrets
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.lookups import signed_in
from clusters import access
from clusters.lookups import own_registration
from clusters.models import LIMITED, Application, Registration
from clusters.problems import ClusterProblem
from clusters.transport.paths import RemotePath
from common.problems import Problem
from common.queries import whole_number
from common.units import format_bounds
from jobs import kinds
from jobs.forms import from_template, launch, rerun
from jobs.forms.fields import id_in, pick_value
from jobs.forms.submit import FORMS, LaunchForm, SubmitForm
from jobs.inputs import holding_folders, uploads
from jobs.models import Job
from jobs.planning import limits
from jobs.planning.checks import check
from jobs.submitting import creation
from jobs.sweeps.table import MAX_BYTES, table_text

FILE_INPUTS = {"script_file": "script_pick", "new_files": "file_picks"}
LINKED_FILES = {"script": "script_pick", "file": "file_picks"}
# The fields behind each fold of the form.
RESOURCES = ("queue", "cpus", "gpus", "walltime_seconds", "memory_mb", "account")
MORE_RESOURCES = ("nodes", "cpus_per_task", "extra_directives")
MORE_OPTIONS = (
    "arguments", "environment", "array", "continuations", "continue_on", "continue_until",
    "after", "share_folder", "workdir", "hold", "result_patterns", "tags",
)  # fmt: skip


def choose_application(request: HttpRequest) -> HttpResponse:
    registrations = list(Registration.objects.active().filter(user=signed_in(request)))
    if not registrations:
        return redirect("register")
    if wanted := [each for each in registrations if each.cluster.name == request.GET.get("cluster")]:
        registrations = wanted  # The link brings files from that cluster.
    is_for_a_script = {"script", "interactive"} & request.GET.keys()
    offers = [
        (application, queues)
        for registration in registrations
        for application in registration.cluster.applications.prefetch_related("queues")
        if (queues := limits.usable_queues(application, registration.groups))
        and (application.takes_a_script or not is_for_a_script)
        and not (application.is_web and request.GET.keys() - {"cluster"})
    ]
    route = next((kinds.KINDS[code] for code in FORMS if code in request.GET), kinds.BATCH).form_route
    is_orphan = bool({"again", "template"} & request.GET.keys())
    if wanted and len(offers) == 1 and not is_orphan:
        return redirect(reverse(route, args=[wanted[0].cluster.name, offers[0][0].name], query=request.GET))
    context = {
        "offers": offers,
        "route": route,
        "is_orphan": is_orphan,
        "templates": () if request.GET else signed_in(request).templates.select_related("application"),
        "several_clusters": len(registrations) > 1,
        "is_demo": settings.LOCAL_HOME is not None,
    }
    return render(request, "jobs/choose.html", context)


def submit(
    request: HttpRequest, cluster: str, application: str, form_class: type[SubmitForm] = SubmitForm
) -> HttpResponse:
    is_web = Application.objects.web().filter(cluster__name=cluster, name=application).exists
    if request.method == "GET" and form_class is not LaunchForm and is_web():
        return redirect("launch", cluster, application)
    user, (chosen, registration) = signed_in(request), target(request, cluster, application, form_class)
    bound: dict[str, Any] = {"user": user, "application": chosen, "registration": registration}
    if request.method != "POST":
        values = launch.initial_values(request.GET, chosen, registration) if chosen.is_web else {}
        return filled_form(request, chosen, values or _suggested(request, registration), form_class)

    if "switch" in request.POST:
        return filled_form(request, chosen, form_class(_with_uploads_kept(request), **bound).as_typed(), form_class)

    key = idempotency_key(request)
    if job := creation.find_repeat(user, key):
        messages.info(request, _("That form was submitted already, and this is its job. “Run again” makes a new one."))
        return _on_to(job)
    form = form_class(_with_uploads_kept(request), **bound)
    try:
        if form.is_valid():
            return _on_to(creation.create_job(form.submission(), key))
        if not form.errors.keys() & {"script", "script_pick"}:  # Say all that is wrong at once.
            form.add_findings(creation.Refusal(check(form.submission(), look_at_files=False).findings).findings)
    except creation.Refusal as refusal:
        form.add_findings(refusal.findings)
    except Problem as problem:
        form.add_error(None, problem.message)
    if job := creation.find_repeat(user, key):  # A double click, whose twin has used up the uploads.
        return _on_to(job)
    return _page(request, form, registration)


@require_POST
def holding_folder(request: HttpRequest, cluster: str) -> HttpResponse:
    """Files are uploaded ahead of their form, so that no error in the form can lose them."""
    return JsonResponse({"ref": holding_folders.new_folder(own_registration(request, cluster)).ref})


@require_POST
def upload(request: HttpRequest) -> HttpResponse:
    """While its cluster is down, a file waits on the portal instead."""
    # The name comes apart, because Django rewrites a file's own: `train&reg.csv` would become `train®.csv`.
    kept = [
        uploads.keep(signed_in(request), file, request.POST.get("name", "")) for file in request.FILES.getlist("file")
    ]
    field = "script_pick" if request.POST.get("field") == "script_pick" else "file_picks"
    return render(request, "jobs/_picks.html", {"picks": kept, "field": field, "registration": None})


def run_again(request: HttpRequest, pk: str) -> HttpResponse:
    """The address may change the queue and the resources."""
    job = get_object_or_404(signed_in(request).jobs.filter(kind__in=kinds.MADE_BY_THE_PORTAL), pk=pk)
    application, form_class = job.current_application, FORMS.get(job.kind, LaunchForm)
    if application is None or application.is_web != (form_class is LaunchForm):
        if form_class is LaunchForm:
            raise Problem("no_application", _("Its application no longer exists."), 404)
        query = {"cluster": job.cluster.name, "again": job.pk, job.kind: ""}
        return redirect(reverse("submit", query=query))
    changes = {name: text for name in ("queue", *LIMITED) if (text := request.GET.get(name, "")[:100])}
    numbers = {name: int(text) for name, text in changes.items() if name != "queue" and text.isdecimal()}
    return filled_form(request, application, _again(request, job) | changes | numbers, form_class)


def _again(request: HttpRequest, job: Job) -> dict[str, Any]:
    for remark in rerun.remarks(job):
        messages.info(request, remark)
    return rerun.initial_values(job)


def filled_form(
    request: HttpRequest, application: Application, values: dict[str, Any], form_class: type[SubmitForm] = SubmitForm
) -> HttpResponse:
    user = signed_in(request)
    registration = access.registration_of(user, application.cluster)
    form = form_class(
        initial=_initial(registration, application) | values,
        user=user,
        application=application,
        registration=registration,
    )
    return _page(request, form, registration)


def target(
    request: HttpRequest, cluster: str, name: str, form_class: type[SubmitForm] = SubmitForm
) -> tuple[Application, Registration]:
    applications = Application.objects.select_related("cluster").prefetch_related("queues")
    application = get_object_or_404(applications, cluster__name=cluster, name=name)
    if not form_class.is_for(application):
        raise Http404
    registration = access.registration_of(signed_in(request), application.cluster)
    if not form_class.kind.is_allowed_on(application.cluster):
        raise ClusterProblem(application.cluster, "terminals_off")
    return application, registration


def _on_to(job: Job) -> HttpResponse:
    return redirect(job.behaviour.first_url(job))


def _initial(registration: Registration, application: Application) -> dict[str, Any]:
    initial: dict[str, Any] = {"key": secrets.token_hex(16)}
    if not (application.takes_a_script or application.is_web):
        initial["name"] = application.name
    if registration.cluster.requires_account and len(registration.accounts) == 1:
        initial["account"] = registration.accounts[0]
    return initial


def _suggested(request: HttpRequest, registration: Registration) -> dict[str, Any]:
    """A link may name the job and pick files on the cluster, or bring a job or template whose application is gone."""
    query, user = request.GET, registration.user
    if "again" in query:
        return _again(request, get_object_or_404(user.jobs.filter(kind__in=FORMS), pk=id_in(str(query["again"]))))
    if "template" in query:
        return from_template.initial_values(get_object_or_404(user.templates, pk=whole_number(str(query["template"]))))
    picks = {
        field: [pick_value(registration.resolve(RemotePath.from_text(path))) for path in query.getlist(name)]
        for name, field in LINKED_FILES.items()
    }
    workdir = RemotePath.from_text(str(query["workdir"])).as_typed if query.get("workdir") else ""
    return {"workdir": workdir, **picks} | ({"name": query["name"]} if "name" in query else {})


def idempotency_key(request: HttpRequest) -> str:
    """The same form sent twice is one job. After Back and an edit it is another."""
    values = sorted(item for item in request.POST.lists() if item[0] != "csrfmiddlewaretoken")
    files = [(file.name, file.size) for name in sorted(request.FILES) for file in request.FILES.getlist(name)]
    return hashlib.sha256(repr((values, files)).encode()).hexdigest() if request.POST.get("key") else ""


def _with_uploads_kept(request: HttpRequest) -> QueryDict:
    """Without JavaScript, files come with the form."""
    data = request.POST.copy()
    for file_input, field in FILE_INPUTS.items():
        for file in request.FILES.getlist(file_input):
            earlier = [] if field == "script_pick" else data.getlist(field)
            data.setlist(field, [*earlier, pick_value(uploads.keep(signed_in(request), file))])
    if table := request.FILES.get("sweep_file"):
        try:
            data["sweep"], data["unread_table"], data["sweep_commas"] = table_text(table.read(MAX_BYTES + 1)), "", ""
        except ValidationError as error:
            data["unread_table"] = table.name or "?"
            messages.error(request, " ".join(error.messages))
    return data


def _page(request: HttpRequest, form: SubmitForm, registration: Registration) -> HttpResponse:
    application = form.application
    queues = limits.usable_queues(application, registration.groups)
    for resource in set(LIMITED) & form.fields.keys():
        if allowed := format_bounds(resource, *limits.widest(resource, application, queues)):
            form[resource].label = f"{form.fields[resource].label} ({allowed})"
    others = application.cluster.applications.all()
    context = {
        "form": form,
        "application": application,
        "registration": registration,
        "queues": queues,
        "applications": [each for each in others if form.is_for(each)],
        "script_picks": form.picks("script_pick"),
        "file_picks": form.picks("file_picks"),
        "opens": _open_folds(form),
    }
    return render(request, form.page, context)


def _open_folds(form: SubmitForm) -> dict[str, bool]:
    """The resources' fold says what is asked for in its summary, so a value alone does not open it."""
    filled = {field.name for field in form if field.value() or field.errors}
    lacks_account = form.application.cluster.requires_account and "account" not in filled
    return {
        "resources": lacks_account or not form.errors.keys().isdisjoint(RESOURCES + MORE_RESOURCES),
        "more_resources": not filled.isdisjoint(MORE_RESOURCES),
        "more": not filled.isdisjoint(MORE_OPTIONS),
    }
