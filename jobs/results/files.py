"""`results.json` and `results.csv`, as records of named numbers. Pure."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError

from clusters.patterns import NUMBER
from common import tables
from jobs.results.lines import MAX_DEPTH, Values, flattened, number, tidy_name
from jobs.sweeps import numbers

A_NUMBER = re.compile(rf"({NUMBER})\s?%?")
NAMES_OF_NAMES = ("metric", "measure", "quantity", "statistic", "key", "")
NAMES_OF_THE_INDEX = ("task", "task_index", "portal_task_index", "task_id")


class Unreadable(Exception):
    def __init__(self, code: str) -> None:
        self.code = code


@dataclass(frozen=True)
class Record:
    line: int  # 0 if it is not known.
    values: Values
    cells: Mapping[str, str] = field(default_factory=dict)  # As they are written.


def read(kind: str, data: bytes) -> list[Record]:
    """Raises Unreadable."""
    if (text := tables.decoded(data) if data.strip() else "") is None:
        raise Unreadable("not_text")
    return [] if not text.strip() else _from_json(text) if kind == "json" else _from_csv(text)


def by_task(
    records: Sequence[Record], columns: Sequence[str], rows: Mapping[int, Sequence[str]]
) -> dict[int, list[Record]]:
    """The records of a file that tasks share, by a column of their indices or by the sweep's own. Raises Unreadable."""
    keys: dict[int, tuple[object, ...]]
    headings = {_folded(name): name for record in records[:1] for name in record.cells}
    if by_index := next(
        (headings[name] for name in NAMES_OF_THE_INDEX if name in headings and name not in map(_folded, columns)), None
    ):
        used, keys = [by_index], {index: (_comparable(str(index)),) for index in rows}
    else:
        shared = [at for at, name in enumerate(columns) if _folded(name) in headings]
        used = [headings[_folded(columns[at])] for at in shared]
        keys = {index: tuple(_comparable(row[at]) for at in shared) for index, row in rows.items()}
    owners = {key: index for index, key in keys.items()}
    if records and (not used or len(owners) < len(keys)):
        raise Unreadable("whose")
    found: dict[int, list[Record]] = {}
    for record in records:
        index = owners.get(tuple(_comparable(record.cells.get(name, "")) for name in used))
        if index is None and by_index:  # They count in another way, such as from 0.
            raise Unreadable("whose")
        if index is not None:
            values = {name: value for name, value in record.values.items() if name not in used}
            found.setdefault(index, []).append(Record(record.line, values))
    return found


def _folded(name: str) -> str:
    return "_".join(re.findall(r"\w+", name.lower()))


def _comparable(cell: str) -> object:
    return number(cell) if re.fullmatch(NUMBER, cell) else cell


def _from_json(text: str) -> list[Record]:
    """An object, whose lists of numbers are curves. Or a list of objects, or one on each line."""
    try:
        try:
            documents = [(0, json.loads(text))]
        except ValueError:
            documents = [(at, json.loads(line)) for at, line in enumerate(text.split("\n"), 1) if line.strip()]
    except (ValueError, RecursionError) as error:
        raise Unreadable("not_json") from error
    objects: list[tuple[int, dict[str, Any]]] = []
    for line, document in documents:
        items = document if isinstance(document, list) else [*_steps(document), document]
        objects += [(line, each) for each in items if isinstance(each, dict)]
    return [Record(line, flattened(each), {name: str(value) for name, value in each.items()}) for line, each in objects]


def _steps(document: Any) -> list[dict[str, Any]]:
    """The lists in an object, side by side."""
    steps: list[dict[str, Any]] = []
    for name, items in _lists(document, ""):
        steps += [{} for _ in range(len(items) - len(steps))]
        for step, item in zip(steps, items, strict=False):
            step[name] = item
    return steps


def _lists(document: Any, prefix: str) -> Iterator[tuple[str, list[Any]]]:
    for name, value in document.items() if isinstance(document, dict) and prefix.count(".") < MAX_DEPTH else ():
        yield from [(prefix + name, value)] if isinstance(value, list) else _lists(value, f"{prefix}{name}.")


def _from_csv(text: str) -> list[Record]:
    """Columns under a row of names, or else a name and its number in each row."""
    delimiter, text = tables.find_delimiter(text)
    try:
        found = [(line, [cell.strip() for cell in cells]) for line, cells in tables.records(text, delimiter)]
    except tables.BadRecord as error:
        raise Unreadable("not_csv") from error
    found = [(line, cells) for line, cells in found if any(cells) and not cells[0].startswith("# ")]
    if not found:
        return []
    width = max(at for _line, cells in found for at, cell in enumerate(cells, 1) if cell)
    top = next(
        at for at, (_line, cells) in enumerate(found) if sum(map(bool, cells)) >= min(2, width) or at == len(found) - 1
    )
    names = [tidy_name(cell) for cell in found[top][1]] + [""] * width
    if any(len(cells) > len(found[top][1]) and any(cells[len(found[top][1]) :]) for _line, cells in found[top:]):
        raise Unreadable("not_csv")
    has_names_down = width > 1 and not any(numbers.is_number(cells[0]) for _line, cells in found[top:])
    is_of_values = numbers.is_number(names[1]) or names[1].lower() in ("value", "result", "score")
    has_names_down = has_names_down and (names[0].lower() in NAMES_OF_NAMES or (width == 2 and is_of_values))
    is_listed = has_names_down and width == 2
    body = [
        (line, (cells + [""] * width)[:width]) for line, cells in found[top:] if is_listed or cells != found[top][1]
    ]
    if not is_listed and any(numbers.is_number(name) for name in names):
        raise Unreadable("no_names")
    lines = [line for line, _cells in body]
    try:
        columns = numbers.respell(list(zip(*(cells for _line, cells in body), strict=True)), lines, delimiter, "")
    except ValidationError as error:
        raise Unreadable("unclear_commas") from error
    rows = zip(*columns, strict=True)

    def named(row: Sequence[str]) -> dict[str, str]:
        if not has_names_down:
            return dict(zip(names, row, strict=False))
        return {tidy_name(row[0] if is_listed else f"{row[0]} {names[at]}"): row[at] for at in range(1, width)}

    records = map(named, rows)
    return [Record(line, _numbers(cells), cells) for line, cells in zip(lines, records, strict=True)]


def _numbers(cells: Mapping[str, str]) -> Values:
    return {name: number(found[1]) for name, cell in cells.items() if name and (found := A_NUMBER.fullmatch(cell))}
