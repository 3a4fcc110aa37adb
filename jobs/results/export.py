"""A table of results as CSV."""

import csv
import io

from django.http import HttpResponse

from jobs.history.export import as_cell
from jobs.results.rows import A_NUMBER
from jobs.results.table import Table


def csv_response(table: Table) -> HttpResponse:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(as_cell(column.name) for column in table.columns)
    writer.writerows([_cell(column.of(row)) for column in table.columns] for row in table.rows)
    headers = {"Content-Disposition": 'attachment; filename="results.csv"'}
    return HttpResponse("\ufeff" + text.getvalue(), "text/csv; charset=utf-8", headers=headers)


def _cell(value: object) -> object:
    if value is None:
        return "NaN"
    return value if isinstance(value, str) and A_NUMBER.fullmatch(value) else as_cell(value)
