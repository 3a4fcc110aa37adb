"""The cells of an .xlsx, .ods or .xls file, as text."""

import json
import logging
import subprocess
import sys
import threading
from pathlib import Path

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Without -P, numbers.py in this folder would hide Python's own.
READER = (sys.executable, "-P", str(Path(__file__).with_name("sheet_reader.py")))
SECONDS = 60
REFUSALS = {
    "unreadable": gettext_noop(
        "This file cannot be read as a workbook. It may be damaged, have a password, or have a cell far from the "
        "others. Save it as CSV, or paste its cells."
    ),
    "too_large": gettext_noop(
        "This workbook is too large, or has a cell far from the others. Copy the table alone into a new one."
    ),
    "empty": gettext_noop("The table is empty. Give a row of column names, then a row for each task."),
    "several_sheets": gettext_noop(
        "This workbook has several sheets with cells: %(names)s. Hide or delete all but one, or paste its cells."
    ),
    "error": gettext_noop("Cell %(cell)s has the error %(error)s. Correct it, and upload the workbook again."),
    "uncalculated": gettext_noop(
        "The formula in cell %(cell)s has no value yet. Open the workbook in a spreadsheet program, and save it."
    ),
    "merged": gettext_noop("This workbook has a cell merged over several rows. Split it, and give each row its value."),
}

logger = logging.getLogger(__name__)
_readers = threading.Semaphore(2)  # Each may take half a gigabyte.


def is_workbook(data: bytes) -> bool:
    return data.startswith(SIGNATURES)


def cells(data: bytes) -> list[list[str]]:
    """From A1, so that a row's place is its number in the sheet. Raises ValidationError."""
    try:
        with _readers:
            done = subprocess.run(READER, input=data, capture_output=True, timeout=SECONDS)
    except subprocess.TimeoutExpired as error:
        raise ValidationError(_(REFUSALS["too_large"])) from error
    if done.returncode:
        logger.info("A workbook was not read: %r", done.stderr[-300:])
        raise ValidationError(_(REFUSALS["too_large" if done.returncode < 0 else "unreadable"]))
    reply = json.loads(done.stdout)
    if "refusal" in reply:
        raise ValidationError(_(REFUSALS[reply["refusal"]]) % reply["values"])
    rows: list[list[str]] = reply["rows"]
    return rows
