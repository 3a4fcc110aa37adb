from contextlib import suppress
from datetime import date, datetime, time
from uuid import UUID

import django_filters
from django.conf import global_settings
from django.db.models import BinaryField, Exists, Func, OuterRef, Q, QuerySet, TextField, Value
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from jobs import chains, kinds
from jobs.models import Job, Tag
from jobs.models.job import search_key
from jobs.states import ACTIVE, State

FEW = 500
DAYS = global_settings.DATE_INPUT_FORMATS  # The same whatever the language, or an address would change its meaning.


class AsText(Func):
    """Bytes that need not be UTF-8, as something that LIKE can search."""

    template = "CAST(%(expressions)s AS TEXT)"
    output_field = TextField()

    def as_postgresql(self, compiler: object, connection: object) -> object:
        return self.as_sql(compiler, connection, template="encode(%(expressions)s, 'escape')")  # type: ignore[arg-type]


class JobFilter(django_filters.FilterSet):  # type: ignore[misc]
    starts = django_filters.CharFilter(method="by_start", label=_("An id, or the start of a name"), max_length=200)
    search = django_filters.CharFilter(method="by_name", label=_("An id, or any part of a name"))
    text = django_filters.CharFilter(
        method="by_text", label=_("The same, a tag, or text in the script or the note"), max_length=200
    )
    tag = django_filters.CharFilter(method="by_tag", label=_("Tag"), max_length=200)
    state = django_filters.ChoiceFilter(
        method="by_state", choices=[("active", _("Not ended")), *State.choices], empty_label=_("Any state")
    )
    chain = django_filters.UUIDFilter(method="by_chain", label=_("Any job of the chain"))
    cluster = django_filters.CharFilter("cluster__name")
    queue = django_filters.CharFilter("queue_name")
    kind = django_filters.ChoiceFilter(choices=kinds.CHOICES)
    since = django_filters.DateFilter(method="by_day", input_formats=DAYS, label=_("Created on or after"))
    until = django_filters.DateFilter(method="by_day", input_formats=DAYS, label=_("Created on or before"))

    def by_start(self, jobs: QuerySet[Job], name: str, text: str) -> QuerySet[Job]:
        """Few matches are found fastest by their indexes, and many by going down the list until a page is full."""
        key = search_key(text)
        by_name, by_id = Q(name_key__gte=key, name_key__lt=key + b"\xff"), _by_id(text)
        moments = [
            at
            for test in (by_name, by_id)
            for at in jobs.filter(test).order_by().values_list("created_at", flat=True)[:FEW]
        ]
        matches = jobs.filter(by_name | by_id)
        return matches.filter(created_at__in=moments) if len(moments) < FEW else matches

    def by_name(self, jobs: QuerySet[Job], name: str, text: str) -> QuerySet[Job]:
        return jobs.filter(Q(name__icontains=text) | _by_id(text))

    def by_text(self, jobs: QuerySet[Job], name: str, text: str) -> QuerySet[Job]:
        in_script = Q(script_text__icontains=AsText(Value(text.encode(errors="replace"), BinaryField())))
        return jobs.alias(script_text=AsText("script__content")).filter(
            Q(name__icontains=text) | _by_id(text) | in_script | Q(note__icontains=text) | _by_tag(text)
        )

    def by_chain(self, jobs: QuerySet[Job], name: str, pk: UUID) -> QuerySet[Job]:
        return jobs.filter(pk__in=chains.members(*Job.objects.filter(pk=pk)))

    def by_tag(self, jobs: QuerySet[Job], name: str, text: str) -> QuerySet[Job]:
        return jobs.filter(_by_tag(text))

    def by_state(self, jobs: QuerySet[Job], name: str, state: str) -> QuerySet[Job]:
        return jobs.filter(state__in=ACTIVE if state == "active" else [state])

    def by_day(self, jobs: QuerySet[Job], name: str, day: date) -> QuerySet[Job]:
        day = min(max(day, date(1971, 1, 1)), date(9998, 1, 1))
        moment = datetime.combine(day, time.min if name == "since" else time.max, timezone.get_current_timezone())
        return jobs.filter(created_at__gte=moment) if name == "since" else jobs.filter(created_at__lte=moment)


def _by_tag(text: str) -> Q:
    return Q(Exists(Tag.objects.filter(job=OuterRef("pk"), name=" ".join(text.lower().split()))))


def _by_id(text: str) -> Q:
    with suppress(ValueError):
        return Q(pk=UUID(text))
    return Q(scheduler_id=text)
