from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET
from django_htmx.http import trigger_client_event

from accounts.lookups import signed_in
from budgets import reading
from clusters.lookups import own_registration


@require_GET
def page(request: HttpRequest) -> HttpResponse:
    budgets = [reading.known(each) for each in signed_in(request).registrations.active()]
    return render(request, "budgets/page.html", {"budgets": budgets})


@require_GET
def part(request: HttpRequest, cluster: str) -> HttpResponse:
    """Takes the place of the figures that a page has shown at once."""
    budget = reading.current(own_registration(request, cluster))
    context = {"budget": budget, "is_brief": "brief" in request.GET, "is_current": True}
    return render(request, "budgets/_budget.html", context)


@require_GET
def refresh(request: HttpRequest, cluster: str) -> HttpResponse:
    """For a job's form, whose checks go by the kept answer and run again on this event."""
    registration, response = own_registration(request, cluster), HttpResponse(status=204)
    has_news = reading.refresh(registration) and reading.known(registration).allocations
    return trigger_client_event(response, "budget-read") if has_news else response
