"""SQL that both databases run by themselves. Django's date functions call Python for each row on SQLite."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from django.db.models import Case, F, FloatField, Func, TextField, When


class Seconds(Func):
    """The first moment minus the second, in whole seconds."""

    arity = 2
    arg_joiner = " - "
    template = "ROUND(EXTRACT(EPOCH FROM %(expressions)s))::float8"
    output_field = FloatField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "ROUND((julianday(%(expressions)s)) * 86400)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") - julianday(", **context)


class Account(Func):
    """Of a request; empty if it has none. On SQLite, Django's own lookup turns a JSON null into the word."""

    arity = 1
    template = "COALESCE(%(expressions)s ->> 'account', '')"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "COALESCE(JSON_EXTRACT(%(expressions)s, '$.account'), '')"
        return self.as_sql(compiler, connection, template=template, **context)


# The start is by the cluster's clock, which may be behind the portal's.
WAIT = Case(When(started_at__lt=F("submitted_at"), then=0.0), default=Seconds("started_at", "submitted_at"))


def interval_of(field: str, ends: Sequence[date] | Sequence[int]) -> Case:
    """The index of the first end that the field is below, or one past the last."""
    return Case(*(When(**{f"{field}__lt": end}, then=index) for index, end in enumerate(ends)), default=len(ends))
