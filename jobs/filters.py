from contextlib import suppress
from uuid import UUID

import django_filters
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from jobs.models import Job
from jobs.states import ACTIVE, State


class JobFilter(django_filters.FilterSet):  # type: ignore[misc]
    search = django_filters.CharFilter(method="by_name_or_id", label=_("Name or id"))
    state = django_filters.ChoiceFilter(
        method="by_state", choices=[("active", _("Not ended")), *State.choices], empty_label=_("Any state")
    )
    cluster = django_filters.CharFilter("cluster__name")

    def by_name_or_id(self, jobs: QuerySet[Job], name: str, text: str) -> QuerySet[Job]:
        with suppress(ValueError):
            return jobs.filter(pk=UUID(text))
        return jobs.filter(Q(name__icontains=text) | Q(scheduler_id=text))

    def by_state(self, jobs: QuerySet[Job], name: str, state: str) -> QuerySet[Job]:
        return jobs.filter(state__in=ACTIVE if state == "active" else [state])
