"""A sweep's numbers, respelled with a decimal point and no thousands separator. Nothing else is changed.

`64,32` is a number in Lisbon and two layer sizes anywhere, so it is respelled only if the table or its user says so.
"""

import re
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

GROUPING = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"  # People type lists with plain spaces.
SPACES = " " + GROUPING
SHAPE = r"[+-]?(?:(?:[0-9]+|[1-9][0-9]{0,2}(?:[%s][0-9]{3})+)(?:[%s][0-9]+)?|[%s][0-9]+)(?:[eE][+-]?[0-9]+)?(?:\s?%%)?"
# By decimal mark: what a number looks like, and how to respell it.
SHAPES = {mark: re.compile(SHAPE % (groups + SPACES, mark, mark)) for mark, groups in ((",", "."), (".", ","))}
RESPELL = {",": str.maketrans(",", ".", "." + SPACES), ".": str.maketrans("", "", "," + SPACES)}
UNGROUP = str.maketrans("", "", GROUPING)
ITEM = r"[+-]?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"
LIST = re.compile(rf"{ITEM}(?:, ?{ITEM})+")
PADDED_DECIMALS = re.compile(r"[+-]?(?:0|[1-9][0-9.]*),0[0-9].*")  # No list has 0,05, though one has 01,05.
PADDED_LIST = re.compile(r"0[0-9]+,[0-9]+")
LIST_OR_THOUSANDS = re.compile(r"[0-9]{1,3}(?:,[0-9]{3}){2,}")
POINT_OR_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
NO_VALUE = re.compile(r"|-|[-+]?inf(?:inity)?|nan|n/?a|none|null|auto|default", re.IGNORECASE)
MAX_ASKED = 10

Column = Sequence[str]


def is_number(cell: str) -> bool:
    return bool(SHAPES["."].fullmatch(cell) or SHAPES[","].fullmatch(cell))


def respell(columns: Sequence[Column], lines: Sequence[int], separator: str, commas: str) -> list[Column]:
    """`separator` is empty where it tells nothing. `commas` is the user's word, which outranks the table's."""
    numeric = [] if commas == "text" else [at for at, column in enumerate(columns) if _may_be_numbers(column)]
    if numeric and not commas:
        numeric = _shown_to_be_numbers(numeric, columns, lines, separator)
    marks = {at: _marks(columns[at]) for at in numeric}
    has_decimal_commas = any("," in found for found in marks.values())
    result: list[Column] = []
    for at, column in enumerate(columns):
        if at in marks:
            result.append(_respelled(column, lines, marks[at], commas))
            continue
        if has_decimal_commas:
            _refuse_possible_thousands(column, lines)
        result.append(_ungrouped(column))
    return result


def _may_be_numbers(column: Column) -> bool:
    """Of a column with commas. Beside `1,2,3`, a `1,2` is a list too."""
    cells = {cell for cell in column if "," in cell}
    if not cells or not all(is_number(cell) and not PADDED_LIST.fullmatch(cell) for cell in cells):
        return False
    return not any(map(LIST_OR_THOUSANDS.fullmatch, cells)) or "." in _marks(list(cells))


def _shown_to_be_numbers(
    candidates: list[int], columns: Sequence[Column], lines: Sequence[int], separator: str
) -> list[int]:
    unproven = [at for at in candidates if not any(map(_is_only_a_number, set(columns[at])))]
    if separator == "," and unproven == candidates:
        return []
    if unproven and (separator != ";" or any(map(_speaks_against_decimal_commas, columns))):
        firsts = (next(pair for pair in zip(lines, columns[at], strict=True) if "," in pair[1]) for at in unproven)
        raise _question(list(firsts))
    return candidates


def _is_only_a_number(cell: str) -> bool:
    return "," in cell and (not LIST.fullmatch(cell) or bool(PADDED_DECIMALS.fullmatch(cell)))


def _speaks_against_decimal_commas(column: Column) -> bool:
    """A decimal point, or a list, which is a reason of its own to separate cells with semicolons."""
    has_lists = any(LIST.fullmatch(cell) and not SHAPES[","].fullmatch(cell) for cell in set(column))
    return has_lists or "." in _marks(column)


def _readings(cell: str) -> dict[str, str]:
    return {mark: cell.translate(RESPELL[mark]) for mark, shape in SHAPES.items() if shape.fullmatch(cell)}


def _marks(column: Column) -> set[str]:
    """The decimal marks that some cell proves."""
    readings = (_readings(cell) for cell in set(column) if not LIST_OR_THOUSANDS.fullmatch(cell))
    return {mark for reading in readings if len(reading) == 1 for mark in reading}


def _respelled(column: Column, lines: Sequence[int], marks: set[str], commas: str) -> Column:
    # Only a cell such as 1,234.5 outranks the user's word that commas are decimal.
    is_told = bool(commas) and "." not in _marks([cell for cell in column if "," in cell])
    marks = marks | {","} if is_told else marks
    result = []
    for cell, line in zip(column, lines, strict=True):
        readings = _readings(cell)
        if len(set(readings.values())) <= 1:
            result.append(next(iter(readings.values()), cell))
        elif is_told and "," in cell:
            result.append(readings[","])
        elif len(marks) == 1:
            result.append(readings[min(marks)])
        elif "," in cell and not commas:
            raise _question([(line, cell)])
        else:
            raise _decimals_or_thousands(cell, line)
    return result


def _ungrouped(column: Column) -> Column:
    cells = set(column)
    if not any(space in cell for cell in cells if not cell.isascii() for space in GROUPING):
        return column
    if not all(NO_VALUE.fullmatch(cell) or (SHAPES["."].fullmatch(cell) and "," not in cell) for cell in cells):
        return column
    return [cell.translate(UNGROUP) for cell in column]


def _refuse_possible_thousands(column: Column, lines: Sequence[int]) -> None:
    """A spreadsheet that writes 0,5 writes a thousand as 1.000."""
    for cell, line in zip(column, lines, strict=True):
        if POINT_OR_THOUSANDS.fullmatch(cell):
            if "." in _marks(column):
                return
            raise _decimals_or_thousands(cell, line)


def _question(cells: Sequence[tuple[int, str]]) -> ValidationError:
    """Shows a cell of each column in doubt, since one answer settles them all."""
    (line, cell), *others = cells[:MAX_ASKED]
    values = {"line": line, "cell": cell[:40], "others": ", ".join(f"“{other[:40]}”" for _line, other in others)}
    if len(_readings(cell)) > 1:
        message = _("Line %(line)s: “%(cell)s” may have decimals or thousands, or be text such as a list.")
    else:
        message = _("Line %(line)s: “%(cell)s” may be one number, or text such as a list.")
    if others:
        message += " " + _("So may %(others)s, elsewhere in the table.")
    return ValidationError(message % values, code="ambiguous_commas")


def _decimals_or_thousands(cell: str, line: int) -> ValidationError:
    message = _("Line %(line)s: “%(cell)s” may have decimals or thousands. Write %(decimal)s or %(whole)s.")
    # One more digit settles it: thousands come in threes.
    decimal = re.sub(r"[.,]([0-9]{3})", r".\g<1>0", cell)
    return ValidationError(
        message % {"line": line, "cell": cell, "decimal": decimal, "whole": re.sub("[.,]", "", cell)}
    )
