"""CSV as spreadsheets and people write it: its encoding, its delimiter and its records."""

import csv
import io
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice

from charset_normalizer import from_bytes

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
DELIMITERS = "\t;,"  # On a tie the first wins, since values hold the later ones more often.
DECLARATION = re.compile(r'"?sep=([^\w\n"])"?[\t;, ]*$', re.IGNORECASE | re.MULTILINE)
SAMPLE_ROWS, SAMPLE_CHARACTERS = 50, 2**17


class BadRecord(ValueError):
    """It is too long, or else has a quote that is not closed."""

    def __init__(self, line: int, is_too_long: bool) -> None:
        self.line, self.is_too_long = line, is_too_long


def decoded(data: bytes) -> str | None:
    """None if it is in none of the encodings."""
    # Cells are not prose: judged as such, UTF-8 with many symbols passes for Windows-1252. Given a sample of one byte,
    # and no limit to its oddness, the library takes the first encoding in which all of the data is valid.
    text = from_bytes(
        data, cp_isolation=ENCODINGS, steps=1, chunk_size=1, threshold=math.inf, preemptive_behaviour=False
    ).best()
    return None if text is None else with_plain_line_ends(str(text))


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")  # DOS's end of file.


def find_delimiter(text: str, candidates: str = DELIMITERS, sample_rows: int = SAMPLE_ROWS) -> tuple[str, str]:
    """The delimiter, and the text without any `sep=` that declares it."""
    if declared := DECLARATION.match(text):
        return declared[1], text[declared.end() :]
    best = max(candidates, key=lambda delimiter: _rows_split_by(delimiter, text, sample_rows))
    if '"' not in text or _widths(text, best):
        return best, text
    # The lines of one quoted cell can pass for rows, but then leave a quote open.
    even = (each for each in candidates if len(widths := _widths(text, each)) == 1 and widths != {1})
    return next(even, best), text


def records(text: str, delimiter: str, *, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each with the number of its first line. Raises BadRecord."""
    # Only a strict reader notices an unclosed quote, and it allows no space after a closing one.
    quoted_cell = rf'(?<![^\n{re.escape(delimiter)}]) *("[^"]*(?:""[^"]*)*") *'
    tidy = text if delimiter == " " else re.sub(quoted_cell, r"\1", text)
    reader = csv.reader(io.StringIO(tidy), delimiter=delimiter, strict=strict)
    line = 1
    try:
        for record in reader:
            yield line, record
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadRecord(line, "field limit" in str(error) and reader.line_num == line) from error


def _widths(text: str, delimiter: str) -> set[int]:
    """Of the rows near the top. Empty if their quotes make no sense."""
    with suppress(BadRecord):
        return {
            len(cells) for _line, cells in islice(records(text[:SAMPLE_CHARACTERS], delimiter), SAMPLE_ROWS) if cells
        }
    return set()


def _rows_split_by(delimiter: str, text: str, sample_rows: int) -> int:
    """The longest run of them near the top, where a title or a few values may hold the others too."""
    rows = csv.reader(io.StringIO(text.lstrip("\n")[:SAMPLE_CHARACTERS]), delimiter=delimiter, skipinitialspace=True)
    is_split: list[bool] = []
    with suppress(csv.Error):
        is_split.extend(len(cells) > 1 for cells in islice(filter(None, rows), sample_rows))
    return max((len(list(run)) for split, run in groupby(is_split) if split), default=0)
