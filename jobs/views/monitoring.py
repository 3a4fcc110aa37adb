from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from accounts.lookups import is_from_htmx, signed_in
from clusters.access import calls
from clusters.models import Queue
from clusters.problems import ClusterProblem
from common.queries import whole_number
from jobs import actions, wakeups
from jobs.history.export import csv_response
from jobs.history.filters import JobFilter
from jobs.models import Job
from jobs.polling import polls
from jobs.polling.followed import IS_WAITED_ON
from jobs.results import comparing

PAGE_SIZE = 50
MAX_PAGE = 10**6
SHOWN = (
    "user", "registration", "cluster", "kind", "name", "state", "cause", "detail", "exit_code", "scheduler",
    "scheduler_id", "queue_name", "request", "task_counts", "diagnosis", "directory", "created_at", "started_at",
    "ended_at", "missing_since", "cancel_requested_at", "next_action_at", "leased_until", "origin", "given_options",
    "alerts", "note",
)  # fmt: skip
LEAD_TO = {"compare": "compare-jobs", "pipeline": "new-pipeline"}
QUERY = ("search", "inside", "state", "tag", "cluster", "queue", "since", "until", "page")


@dataclass(frozen=True)
class Page:
    """Without a total, since counting all of a user's jobs takes longer than showing some."""

    jobs: list[Job]
    number: int
    has_next: bool


@vary_on_headers("HX-Request")
def monitoring(request: HttpRequest) -> HttpResponse:
    """Reads the database only, however the clusters are doing."""
    is_part, found = is_from_htmx(request), _filtered(request, request.GET)
    # Whoever looks for an id or a state means each job by itself.
    is_folded = not (request.GET.get("state") or request.GET.get("search", "").strip().isdecimal())
    page = _page(found.qs.filter(is_folded=False) if is_folded else found.qs, request.GET.get("page", ""))
    own = list(
        signed_in(request).registrations.annotate(is_waited_on=IS_WAITED_ON).select_related("cluster__survey", "watch")
    )
    registrations, by_id = [each for each in own if each.is_active], {each.pk: each for each in own}
    for job in page.jobs:  # A join would build the same cluster again for each row.
        job.registration, job.cluster = by_id[job.registration_id], by_id[job.registration_id].cluster
    watches = [each.watch for each in own if each.is_waited_on and hasattr(each, "watch")]
    context = {
        "filter": found,
        "page": page,
        "is_folded": is_folded,
        "looks_inside": "inside" in request.GET,
        "is_filtered": any(request.GET.get(name) for name in QUERY),
        "registrations": registrations,
        "checked_at": min(filter(None, (watch.known_at for watch in watches)), default=None),
        "is_behind": any(watch.is_behind for watch in watches),
        "problems": [ClusterProblem.noted_on(each, each.registration.cluster) for each in watches if each.problem],
        "lapsing": [watch.registration for watch in watches if watch.registration.key_lapses_soon],
    }
    if is_part:
        return render(
            request, "jobs/_table.html", context | {"shows_messages": request.headers.get("HX-Trigger") != "refresh"}
        )
    queues = Queue.objects.filter(cluster__in=[each.cluster_id for each in registrations])
    context["queues"] = list(dict.fromkeys(queues.values_list("name", flat=True)))
    for registration in filter(polls.seeks_shell_jobs, registrations):
        wakeups.poll_if_stale(registration)
    return render(request, "jobs/monitoring.html", context)


@require_POST
def reload(request: HttpRequest) -> HttpResponse:
    for problem in actions.reload(signed_in(request)):
        if problem.code == calls.REFUSAL:  # The table shows any other by itself.
            messages.warning(request, problem.message)
    return _back_to_the_list(request)


@require_POST
def act_on_many(request: HttpRequest) -> HttpResponse:
    action, ids = request.POST.get("action", ""), []
    if action in LEAD_TO:
        return redirect(
            reverse(LEAD_TO[action], query={"jobs": request.POST.getlist("jobs")[: comparing.MAX_JOBS + 1]})
        )
    if action not in actions.ACTIONS:
        raise Http404
    for text in request.POST.getlist("jobs")[: actions.MAX_AT_ONCE]:
        with suppress(ValueError):
            ids.append(UUID(text))
    jobs = (
        signed_in(request).jobs.filter(pk__in=ids, is_removed=False).select_related("cluster", "registration__cluster")
    )
    outcomes = actions.ACTIONS[action](actions.with_their_chains(action, list(jobs)))
    refusals = Counter(problem.message for problem in outcomes.values() if problem)
    if done := len(outcomes) - refusals.total():
        messages.success(request, ngettext("Done for %d job.", "Done for %d jobs.", done) % done)
    for message, count in refusals.items():
        messages.warning(
            request, ngettext("Not done for %d job.", "Not done for %d jobs.", count) % count + f" {message}"
        )
    if not outcomes:
        messages.info(request, _("Select some jobs first."))
    return _back_to_the_list(request)


def export(request: HttpRequest) -> HttpResponseBase:
    return csv_response(_filtered(request, request.GET).qs)


def _filtered(request: HttpRequest, query: QueryDict) -> JobFilter:
    values = query.dict()
    values["text" if "inside" in query else "starts"] = values.pop("search", "")
    return JobFilter(values if any(values.values()) else None, signed_in(request).jobs.filter(is_removed=False))


def _page(jobs: QuerySet[Job], wanted: str) -> Page:
    number = min(whole_number(wanted) or 1, MAX_PAGE)
    found = list(jobs.only(*SHOWN).prefetch_related("tags")[(number - 1) * PAGE_SIZE : number * PAGE_SIZE + 1])
    if not found and number > 1:
        return _page(jobs, "")
    return Page(found[:PAGE_SIZE], number, len(found) > PAGE_SIZE)


def _back_to_the_list(request: HttpRequest) -> HttpResponse:
    return redirect(reverse("monitoring", query={name: value for name in QUERY if (value := request.POST.get(name))}))
