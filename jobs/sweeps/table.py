"""The table of a sweep, as pasted or as a spreadsheet saves it: each row is a task, each column a variable."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from clusters.schedulers.request import MAX_TASKS
from common import tables
from common.tables import with_plain_line_ends
from jobs.sweeps import exact, workbook
from jobs.sweeps.header import MAX_TITLE_ROWS, Row, find_header
from jobs.sweeps.names import variable_names
from jobs.sweeps.numbers import is_number, respell

MAX_BYTES = 4 * 2**20
MAX_COLUMNS = 200
MAX_ROW_BYTES = 32 * 2**10
NO_DELIMITER = "\x1f"  # A control character, which the text cannot hold.
DOCUMENTS = (b"%PDF-", b"{\\rtf", b"<?xml")
TOTAL = re.compile(r"(?:grand )?(?:totals?|totais|totaux|sum|soma|suma|somme) ?:?", re.IGNORECASE)
CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\ud800-\udfff]")
FENCED = re.compile(r"(\s*)```\w*(\n.*\n)```", re.DOTALL)  # As copied from a chat or a README.
QUOTED_NUMBER = re.compile(r'"([-+0-9.eE]+,[-+0-9.,eE]+)"')


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


def table_text(data: bytes) -> str:
    """A file as text for `read_table`. Raises ValidationError."""
    _check_size(len(data))
    return _of_workbook(data) if workbook.is_workbook(data) else _decoded(data)


def read_table(text: str, commas: str = "") -> Table:
    """`commas` is "decimal" or "text" if the user has said what those in cells are. Raises ValidationError."""
    _check_size(len(text.encode(errors="replace")))
    text = with_plain_line_ends(text)
    if text.lstrip().startswith(exact.MARK):
        return _read_exactly(text.lstrip())
    text = _tidy(text)
    if fenced := FENCED.fullmatch(text.rstrip()):
        text = fenced[1] + fenced[2]
    delimiter, text = tables.find_delimiter(text)
    rows = _rows(_records(text, delimiter))
    start = find_header(rows, delimiter)
    if start is None:
        rows = _rows(_records(text, NO_DELIMITER))
        start = find_header(rows, NO_DELIMITER) or 0
    header, *tasks = rows[start:]
    _check(header, tasks, delimiter)
    return _table(header, tasks, _telling_separator(text, header, tasks, delimiter), commas)


def written(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Text that `read_table` reads as just these cells: plain CSV, wherever that is enough."""
    table = Table(tuple(columns), tuple(map(tuple, rows)))
    plain = io.StringIO()
    with suppress(ValidationError, csv.Error):
        csv.writer(plain, lineterminator="\n").writerows([table.columns, *table.rows])
        if read_table(plain.getvalue()) == table:
            return plain.getvalue()
    return exact.write([table.columns, *table.rows])


def _decoded(data: bytes) -> str:
    text = tables.decoded(data)
    if text is None or data.startswith(DOCUMENTS):
        raise ValidationError(_("This file is not a table in plain text. Save it as CSV (UTF-8), and upload that."))
    _refuse_control_characters(text)
    return text


def _of_workbook(data: bytes) -> str:
    sheet = workbook.cells(data)
    _check_size(sum(len(cell) + 1 for cells in sheet for cell in cells if cell))
    rows = _rows(
        (line, [cell and _tidy(with_plain_line_ends(cell), line) for cell in cells])
        for line, cells in enumerate(sheet, 1)
    )
    # Like pasted cells, these are already apart. A workbook's numbers have no commas, so any comma is text.
    header, *tasks = rows[find_header(rows, "\t") or 0 :]
    _check(header, tasks, "\t")
    table = _table(header, tasks, "", "text")
    return written(table.columns, table.rows)


def _read_exactly(text: str) -> Table:
    records = islice(exact.records(text), MAX_TASKS + 2)
    rows = [Row(line, cells, len(cells), follows_gap=False) for line, cells in records]
    if not rows:
        raise _empty()
    header, *tasks = rows
    _check_header(header, tasks)
    for row in tasks:
        _check_cells(row, header, ",")
        if row.length > header.length:
            message = _("Line %(line)s has more cells than line %(header)s names.")
            raise ValidationError(message % {"line": row.line, "header": header.line})
        if len("".join(row.cells).encode()) > MAX_ROW_BYTES:
            raise _too_long(row.line)
    return Table(variable_names(header.cells, header.line), tuple(tuple(row.cells) for row in tasks))


def _table(header: Row, tasks: Sequence[Row], separator: str, commas: str) -> Table:
    names = variable_names(header.filled, header.line)
    named = [index for index, heading in enumerate(header.cells) if heading]
    columns = [[row.cells[index] if index < len(row.cells) else "" for row in tasks] for index in named]
    return Table(names, tuple(zip(*respell(columns, [row.line for row in tasks], separator, commas), strict=True)))


def _telling_separator(text: str, header: Row, tasks: Sequence[Row], delimiter: str) -> str:
    """The separator, if it says what a comma in a cell is."""
    quoted = set(QUOTED_NUMBER.findall(text))
    if header.length == 1:  # Only what separates cells with commas needs quotes around them.
        return "," if quoted and all(row.cells[0] in quoted for row in tasks if "," in row.cells[0]) else ""
    return "" if quoted and delimiter == ";" else delimiter


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValidationError(_("A table may have at most %(limit)s MB.") % {"limit": MAX_BYTES // 2**20})


def _tidy(text: str, first_line: int = 1) -> str:
    _refuse_control_characters(text, first_line)
    return text.replace("\N{ZERO WIDTH NO-BREAK SPACE}", "").replace("\N{ZERO WIDTH SPACE}", "")


def _refuse_control_characters(text: str, first_line: int = 1) -> None:
    if found := CONTROL.search(text):
        message = _("Line %(line)s has a NUL or other control character, so this is not text. Save it as CSV (UTF-8).")
        raise ValidationError(message % {"line": text.count("\n", 0, found.start()) + first_line})


def _rows(records: Iterable[tuple[int, list[str]]]) -> list[Row]:
    """Those that are not empty."""
    rows: list[Row] = []
    follows_gap = False
    for line, record in records:
        content = "".join(record)
        if not content.strip():
            follows_gap = True
            continue
        if len(content.encode()) > MAX_ROW_BYTES:
            raise _too_long(line)
        cells = [cell.strip() for cell in record]
        while not cells[-1]:
            cells.pop()
        rows.append(Row(line, cells, len(record), follows_gap))
        follows_gap = False
        if len(rows) > MAX_TASKS + MAX_TITLE_ROWS + 1:  # Enough to refuse it.
            break
    if not rows:
        raise _empty()
    return rows


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    try:
        yield from tables.records(text, delimiter)
    except tables.BadRecord as error:
        if error.is_too_long:
            raise _too_long(error.line) from error
        message = _("Line %(line)s has a quote that is not closed at the end of its cell. Close it, or remove it.")
        raise ValidationError(message % {"line": error.line}) from error


def _check(header: Row, tasks: Sequence[Row], delimiter: str) -> None:
    _check_header(header, tasks)
    for row in tasks:
        _check_cells(row, header, delimiter)
        if row.cells == header.cells and len(header.cells) > 1:
            message = _("Line %(line)s repeats the column names of line %(header)s. Delete it.")
            raise ValidationError(message % {"line": row.line, "header": header.line})
    _refuse_total(tasks)


def _check_header(header: Row, tasks: Sequence[Row]) -> None:
    values: dict[str, int | str] = {"line": header.line}
    if len(header.filled) > MAX_COLUMNS:
        values["limit"] = MAX_COLUMNS
        message = _("Line %(line)s: a table may have at most %(limit)s columns.")
    elif number := next(filter(is_number, header.cells), None):
        values["cell"] = number[:40]
        message = _("Line %(line)s should name the columns, but has the number %(cell)s. Add a row of names above it.")
    elif not tasks:
        message = _("The table has column names, on line %(line)s, but no rows under them. Add a row for each task.")
    elif len(tasks) > MAX_TASKS:
        values = {"line": tasks[MAX_TASKS].line, "limit": MAX_TASKS}
        message = _("Line %(line)s: a table may have at most %(limit)s rows. Split it into several sweeps.")
    else:
        return
    raise ValidationError(message % values)


def _check_cells(row: Row, header: Row, delimiter: str) -> None:
    values = {"line": row.line, "header": header.line, "count": row.length, "expected": len(header.cells)}
    names = header.cells
    unnamed = next((at for at, cell in enumerate(row.cells) if cell and (at >= len(names) or not names[at])), None)
    if unnamed is not None:
        values["column"] = unnamed + 1
        message = _(
            "Line %(line)s has a value in column %(column)s, which has no name on line %(header)s. Name that column, "
            "or put quotes around a value that holds a comma or a semicolon."
        )
    elif row.length < len(names) and delimiter != "\t":  # Tabs at the end of pasted text are easily trimmed.
        message = _(
            "Line %(line)s has only %(count)s of the %(expected)s cells named on line %(header)s. Add the rest."
        )
    else:
        return
    raise ValidationError(message % values)


def _refuse_total(tasks: Sequence[Row]) -> None:
    label, *others = tasks[-1].filled
    if len(tasks) > 2 and TOTAL.fullmatch(label) and others and all(map(is_number, others)):
        message = _("Line %(line)s looks like a row of totals. Delete it or, if it is a task, move it further up.")
        raise ValidationError(message % {"line": tasks[-1].line})


def _empty() -> ValidationError:
    return ValidationError(_("The table is empty. Give a row of column names, then a row for each task."))


def _too_long(line: int) -> ValidationError:
    message = _("Line %(line)s: a row may have at most %(limit)s KB. Put long values in files, and give their names.")
    return ValidationError(message % {"line": line, "limit": MAX_ROW_BYTES // 2**10})
