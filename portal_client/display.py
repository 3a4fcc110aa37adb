"""Results go to standard output, and all else to standard error."""

import csv
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import click

# Controls, the marks that reorder text, and bytes that are not UTF-8.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
FORMULA = re.compile(r"(?i)(?![-+]([0-9.,]+([ed][-+]?[0-9]+)?|inf|infinity|nan)\Z)[-+=@]")  # To a spreadsheet.

Advance = Callable[[int], object]


def plain(text: str) -> str:
    """A file's name must not be able to command the terminal."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1].replace("udc", "x"), text)


def say(text: str) -> None:
    if "tqdm" in sys.modules:  # A bar may be on the last line.
        sys.modules["tqdm"].tqdm.write(plain(text), sys.stderr)
    else:
        click.echo(plain(text), err=True)


def print_text(text: str, *, err: bool = False) -> None:
    """Of several lines, which keep their tabs."""
    for line in text.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        click.echo("\t".join(map(plain, line.split("\t"))), err=err)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], right: Sequence[str] = ()) -> None:
    from tabulate import tabulate

    if cells := [["" if cell is None else plain(str(cell)) for cell in row] for row in rows]:
        alignment = ["right" if header in right else "left" for header in headers]
        click.echo(tabulate(cells, headers, "plain", disable_numparse=True, colalign=alignment))


def print_csv(rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        return "'" * bool(FORMULA.match(value)) + (plain(value) if sys.stdout.isatty() else value)

    csv.writer(sys.stdout, lineterminator="\n").writerows(map(cell, row) for row in rows)


def state(name: str, counts: Mapping[str, int] | None) -> str:
    return f"{name} ({counts.get('completed', 0)}/{sum(counts.values())} completed)" if counts else name


def moment(text: str | None) -> str:
    return f"{datetime.fromisoformat(text).astimezone():%Y-%m-%d %H:%M}" if text else ""


def size(count: int) -> str:
    power = min(max(count.bit_length() - 1, 0) // 10, 4)
    return f"{count / 1024**power:.1f} {' KMGT'[power]}iB" if power else f"{count} B"


def duration(seconds: float) -> str:
    whole = max(round(seconds), 0)
    return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress(title: str, total_bytes: int) -> Iterator[Advance]:
    if not (total_bytes and sys.stderr.isatty()):
        yield lambda count: None
        return
    from tqdm import tqdm

    with tqdm(desc=title, total=total_bytes, unit="B", unit_scale=True, unit_divisor=1024, leave=False) as bar:
        yield bar.update
