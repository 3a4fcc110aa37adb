from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django_filters import CharFilter, ChoiceFilter, FilterSet

from jobs.lookups import own_job
from jobs.states import State
from workflows.models import Run


class StepJobFilter(FilterSet):  # type: ignore[misc]
    step = CharFilter()
    state = ChoiceFilter(choices=State.choices)


def own_run(request: HttpRequest, pk: str) -> Run:
    job = own_job(request, pk)
    run = get_object_or_404(Run, job=job)
    run.job = job
    return run
