"""The start of a CSV file, as rows to show."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import charset_normalizer

SUFFIXES = (".csv", ".tsv")
MAX_ROWS, MAX_COLUMNS = 500, 50
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SEPARATORS = "\t;,|"


def rows_in(data: bytes, *, is_whole: bool) -> list[list[str]]:
    """Empty if it does not read as a table."""
    if not is_whole:
        line_end = b"\n\0" if data.startswith(b"\xff\xfe") else b"\n"
        data = data[: data.rfind(line_end) + len(line_end)]
    text = str(charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=1).best() or "")
    text = re.sub(r"\Asep=.\r?\n", "", text)
    has_decimal_commas = re.fullmatch(r"[^,\r\n]*(?:[\r\n]+-?[0-9]+(?:,[0-9]+)?)+\s*", text)
    try:
        readings = [_rows(text, separator) for separator in ("\t" if has_decimal_commas else SEPARATORS)]
    except csv.Error:
        return []
    return [row[:MAX_COLUMNS] for row in max(readings, key=_evenness)]


def _rows(text: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    return list(islice((row for row in rows if "".join(row).strip()), MAX_ROWS))


def _evenness(rows: list[list[str]]) -> int:
    """How many rows have the commonest number of columns, of two or more."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
