"""Which row of a sweep names the columns. A wrong guess would add or lose a task, so doubt is refused."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from common.tables import SAMPLE_ROWS
from jobs.sweeps.numbers import is_number

MAX_TITLE_ROWS = 10
WORDS = re.compile(r"[^\W\d][\w ()%°-]*")
UNIT = re.compile(r"-|\(.*\)|\[.*\]")
NOT_A_NAME = re.compile(r"[-+]?inf(?:inity)?|nan|n/?a|none|null|auto|default|\d.*", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]  # Without the empty ones at the end.
    length: int  # With them.
    follows_gap: bool

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def find_header(rows: Sequence[Row], delimiter: str) -> int | None:
    """None if the delimiter is only part of the values of a single column."""
    rows = rows[:SAMPLE_ROWS]
    most = max(len(row.filled) for row in rows)
    if most == 1:
        return _of_one_column(rows)
    index = next(index for index, row in enumerate(rows) if len(row.filled) == most)
    above, candidate, below = rows[:index], rows[index], rows[index + 1 :]
    may_be_header = (
        0 < index <= MAX_TITLE_ROWS
        and not any(map(is_number, candidate.filled))
        and all(len(row.cells) < len(candidate.cells) or len(row.filled) == 1 < most - 1 for row in above)
        and any(row.length >= len(candidate.cells) for row in below)
    )
    is_set_apart = any(row.follows_gap for row in rows[1 : index + 1])
    if may_be_header and (is_set_apart or any(_numeric_columns(below).values())):
        return index

    first = rows[0]
    is_unsplit = first.length == 1 and delimiter != "\t"
    if is_unsplit and _holds_values(first, rows[1:], delimiter):
        return None
    if may_be_header and all(len(row.filled) == 1 for row in above):
        if first.filled[0].isidentifier() or (is_unsplit and delimiter == ","):
            raise _title_or_header(first)
        return index
    if is_unsplit and _is_phrase(first):
        raise _title_or_header(first)
    _refuse_second_header(rows)
    return 0


def _holds_values(first: Row, others: Sequence[Row], delimiter: str) -> bool:
    """Whether the rows under a lone name are too uneven, or too numeric, to be a table with its own header."""
    rest = list(dropwhile(lambda row: row.length == 1, others))
    if all(is_number(delimiter.join(row.cells)) for row in rest):
        return True
    has_own_header = len(others) > 1 and len({row.length for row in others}) == 1
    return first.cells[0].isidentifier() and (not has_own_header or any(map(is_number, rest[0].filled)))


def _of_one_column(rows: Sequence[Row]) -> int:
    cells = [row.filled[0] for row in rows]
    last = max((index for index, cell in enumerate(cells) if WORDS.fullmatch(cell)), default=0)
    # Words, and then only values of another kind, such as numbers or file names.
    is_heading = 0 < last <= MAX_TITLE_ROWS and last < len(rows) - 1
    if is_heading and rows[last].follows_gap and all(_is_phrase(row) for row in rows[:last]):
        return last
    if _is_phrase(rows[0]) and len(rows) > 2 and (is_heading or rows[1].follows_gap):
        raise _title_or_header(rows[0])
    _refuse_second_header(rows)
    return 0


def _is_phrase(row: Row) -> bool:
    return not row.filled[0].isidentifier() and not is_number(row.filled[0])


def _numeric_columns(rows: Sequence[Row]) -> dict[int, bool]:
    columns: dict[int, bool] = {}
    for row in rows:
        for index, cell in enumerate(row.cells):
            if cell:
                columns[index] = columns.get(index, True) and is_number(cell)
    return columns


def _refuse_second_header(rows: Sequence[Row]) -> None:
    """A title as wide as the table, or a row of units."""
    if len(rows) < 3 or any(map(is_number, rows[1].filled)):
        return
    second, numeric = rows[1], _numeric_columns(rows[2:])
    over_numbers = [numeric.get(index, False) for index, cell in enumerate(second.cells) if cell]
    has_units = all(UNIT.fullmatch(cell) for cell in second.filled)
    has_names = len(second.filled) == len(numeric) and not any(NOT_A_NAME.fullmatch(cell) for cell in second.filled)
    if any(over_numbers) and (has_units or (has_names and (all(over_numbers) or second.follows_gap))):
        message = _(
            "Lines %(first)s and %(second)s both look like column names. Delete the one that is not or, if line "
            "%(second)s is a task, move it further down."
        )
        raise ValidationError(message % {"first": rows[0].line, "second": rows[1].line})


def _title_or_header(row: Row) -> ValidationError:
    message = _(
        "Line %(line)s may be a title or the name of a column. If it is a title, delete it. Otherwise name each column "
        "with one word, and put quotes around values that hold commas or semicolons."
    )
    return ValidationError(message % {"line": row.line})
