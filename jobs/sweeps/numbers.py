"""A sweep's numbers, respelled with a decimal point and no thousands separator. Nothing else is changed."""

import re
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
SHAPE = r"[+-]?(?:(?:[0-9]+|[1-9][0-9]{0,2}(?:[%s][0-9]{3})+)(?:[%s][0-9]+)?|[%s][0-9]+)(?:[eE][+-]?[0-9]+)?(?:\s?%%)?"
# By decimal mark: what a number looks like, and how to respell it.
SHAPES = {mark: re.compile(SHAPE % (groups + SPACES, mark, mark)) for mark, groups in ((",", "."), (".", ","))}
RESPELL = {",": str.maketrans(",", ".", "." + SPACES), ".": str.maketrans("", "", "," + SPACES)}
LIST_OR_THOUSANDS = re.compile(r"[0-9]{1,3}(?:,[0-9]{3}){2,}")
POINT_OR_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")


def is_number(cell: str) -> bool:
    return bool(SHAPES["."].fullmatch(cell) or SHAPES[","].fullmatch(cell))


def respell(columns: Sequence[Sequence[str]], lines: Sequence[int]) -> list[Sequence[str]]:
    with_commas = [_has_numbers_with_commas(column) for column in columns]
    marks = [_marks(column) if commas else set() for column, commas in zip(columns, with_commas, strict=True)]
    has_decimal_commas = any("," in found for found in marks)
    result: list[Sequence[str]] = []
    for column, commas, found in zip(columns, with_commas, marks, strict=True):
        if commas:
            result.append([_respelled(cell, found, line) for cell, line in zip(column, lines, strict=True)])
            continue
        if has_decimal_commas:
            _refuse_possible_thousands(column, lines)
        result.append(column)
    return result


def _has_numbers_with_commas(column: Sequence[str]) -> bool:
    """Beside `1,2,3`, a `1,2` is a list too."""
    cells = {cell for cell in column if "," in cell}
    return bool(cells) and all(map(is_number, cells))


def _readings(cell: str) -> dict[str, str]:
    return {mark: cell.translate(RESPELL[mark]) for mark, shape in SHAPES.items() if shape.fullmatch(cell)}


def _marks(column: Sequence[str]) -> set[str]:
    """The decimal marks that some cell proves."""
    readings = (_readings(cell) for cell in set(column) if not LIST_OR_THOUSANDS.fullmatch(cell))
    return {mark for reading in readings if len(reading) == 1 for mark in reading}


def _respelled(cell: str, marks: set[str], line: int) -> str:
    readings = _readings(cell)
    if not readings:
        return cell
    if len(set(readings.values())) == 1 and not LIST_OR_THOUSANDS.fullmatch(cell):
        return readings.popitem()[1]
    if len(marks) == 1 and (mark := min(marks)) in readings:
        return readings[mark]
    raise _ambiguous(cell, line)


def _refuse_possible_thousands(column: Sequence[str], lines: Sequence[int]) -> None:
    """A spreadsheet that writes 0,5 writes a thousand as 1.000."""
    for cell, line in zip(column, lines, strict=True):
        if POINT_OR_THOUSANDS.fullmatch(cell):
            if "." in _marks(column):
                return
            raise _ambiguous(cell, line)


def _ambiguous(cell: str, line: int) -> ValidationError:
    if LIST_OR_THOUSANDS.fullmatch(cell):
        message = _("Line %(line)s: “%(cell)s” may be a number or a list. Write %(whole)s, or a list with spaces.")
    else:
        message = _("Line %(line)s: “%(cell)s” may have decimals or thousands. Write %(decimal)s or %(whole)s.")
    # One more digit settles it: thousands come in threes.
    decimal = re.sub(r"[.,]([0-9]{3})", r".\g<1>0", cell)
    return ValidationError(
        message % {"line": line, "cell": cell, "decimal": decimal, "whole": re.sub("[.,]", "", cell)}
    )
