"""The start of a CSV file, as rows to show."""

import re
from itertools import islice

from common.tables import DELIMITERS, BadRecord, decoded, find_delimiter, records

SUFFIXES = (".csv", ".tsv")
MAX_ROWS, MAX_COLUMNS = 500, 50
DECIMAL_COMMAS = re.compile(r"[^,\n]*(?:\n+-?[0-9]+(?:,[0-9]+)?)+\s*")  # In a single column.


def rows_in(data: bytes, *, is_whole: bool) -> list[list[str]]:
    """Empty if it does not read as a table."""
    if not is_whole:  # An even length beside the last line's end splits no character, in any encoding.
        data = data[: (data.rfind(b"\n") + 1) // 2 * 2]
    text = decoded(data) or ""
    delimiter, text = find_delimiter(text, "\t" if DECIMAL_COMMAS.fullmatch(text) else f"{DELIMITERS}|", MAX_ROWS)
    rows = (cells[:MAX_COLUMNS] for _line, cells in records(text, delimiter, strict=False) if "".join(cells).strip())
    try:
        return list(islice(rows, MAX_ROWS))
    except BadRecord:
        return []
