"""Conditions for --sql, which picks rows of OAR's table of jobs, and the JSON that its commands print."""

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from clusters.schedulers.status import NoAnswer
from clusters.transport.shell import Reply, decode, encode, printable

Entry = dict[str, Any]

# A list, not NOT IN, so that the database can use its index.
UNFINISHED = (
    "state IN ('Waiting','Hold','toLaunch','toError','toAckReservation','Launching','Running','Suspended',"
    "'Resuming','Finishing')"
)
TROUBLE = re.compile(r"DB[DI]\b|DB connection|database|ERROR")
UNSUPPORTED = "oarstat answers in the format of OAR 3, which the portal does not support."
ONLY_OAR_2 = f"[[ $(oarstat -V 2>&1) != *'OAR version : '[3-9]* ]] || {{ echo '{UNSUPPORTED}' >&2; exit 1; }}"


def literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def numbers(job_ids: Iterable[str | None]) -> str:
    return ",".join(job_id for job_id in job_ids if job_id and re.fullmatch("[0-9]{1,10}", job_id)) or "-1"


def tasks_of(token: str, attempt: int | None = None) -> str:
    """A throttled array is many arrays to OAR. What its tasks share is the wrapper in their command."""
    return "command LIKE " + literal(f"%.portal/{token}/job.{'' if attempt is None else f'{attempt} '}%")


def parts_of(job_id: str | None, token: str, attempt: int | None = None) -> str:
    """The job, its tasks, and any copy that OAR has resubmitted."""
    number = numbers([job_id])
    return f"job_id >= {number} AND (job_id = {number} OR array_id = {number} OR {tasks_of(token, attempt)})"


def entries(reply: Reply) -> dict[str, Entry]:
    """Raises NoAnswer. OAR prints nothing at all for no jobs, and also, with status 0, when its query fails."""
    text = decode(reply.stdout)
    start = re.search(r"^\{", text, re.MULTILINE)
    if not reply.ok or (not start and (text.strip() or TROUBLE.search(reply.error))):
        raise NoAnswer(reply.error or reply.text[:200])
    found: dict[str, Entry] = {}
    rest = text[start.start() :] if start else ""
    while rest:
        try:
            document, end = json.JSONDecoder(strict=False).raw_decode(rest)
        except (ValueError, RecursionError) as error:
            raise NoAnswer(reply.error or printable(rest[:200])) from error
        if not isinstance(document, dict):
            raise NoAnswer(printable(rest[:200]))
        found |= {key: entry for key, entry in document.items() if isinstance(entry, dict)}
        rest = rest[end:].lstrip()
    if any("queue_name" in entry for entry in found.values()):
        raise NoAnswer(UNSUPPORTED)
    return found


def text_of(entry: Entry, key: str) -> str:
    return printable(bytes_of(entry, key))


def bytes_of(entry: Entry, key: str) -> bytes:
    """OAR prints names and paths as it was given them, in any encoding."""
    value = entry.get(key)
    text = str(value) if isinstance(value, str | int) else ""
    try:
        return encode(text)
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def time_of(entry: Entry, key: str) -> datetime | None:
    epoch = number_of(entry, key)
    return datetime.fromtimestamp(epoch, UTC) if epoch and epoch > 0 else None


def number_of(entry: Entry, key: str) -> int | None:
    """PostgreSQL gives numbers, and MySQL strings."""
    text = text_of(entry, key)
    return int(text) if re.fullmatch("-?[0-9]{1,10}", text) else None


def list_of(entry: Entry, key: str) -> list[Any]:
    value = entry.get(key)
    return value if isinstance(value, list) else []
