"""A way to write a table that leaves nothing to guess: a first line that says so, then each cell as a JSON string.

It is for cells that the reader of ordinary tables would tidy or doubt, and it survives a browser's line ends.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

MARK = "# exact cells\n"
UNFIT = re.compile(r"[\x00\ud800-\udfff]")  # For an environment variable.


def write(rows: Iterable[Sequence[str]]) -> str:
    return MARK + "".join(json.dumps(list(row), ensure_ascii=False)[1:-1] + "\n" for row in rows)


def records(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text.split("\n")[1:], 2):
        if not line.strip():
            continue
        try:
            cells = json.loads(f"[{line}]")
        except (ValueError, RecursionError):
            cells = [None]
        if not all(isinstance(cell, str) and not UNFIT.search(cell) for cell in cells):
            message = _("Line %(line)s: under “%(mark)s”, write each cell as a JSON string, such as %(example)s.")
            raise ValidationError(message % {"line": number, "mark": MARK.strip(), "example": '"1", "a b"'})
        yield number, cells
