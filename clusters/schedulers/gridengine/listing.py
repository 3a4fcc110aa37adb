"""qstat's and qhost's XML. It is read by pattern, since one odd byte in a job would stop an XML parser."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress

from clusters.schedulers.request import RANGE
from clusters.schedulers.status import NoAnswer
from clusters.transport.shell import Reply

MAX_LISTED_TASKS = 1_000_000


def elements(text: str, tag: str) -> Iterator[str]:
    for part in re.split(f"<{tag}(?=[ >])", text)[1:]:
        yield part.partition(">")[2].partition(f"</{tag}>")[0]


def field(text: str, tag: str) -> str:
    found = re.search(f"<{tag}>([^<]*)<", text)
    return html.unescape(found[1]).strip() if found else ""


def named(text: str, tag: str) -> dict[str, str]:
    """The values of elements such as `<hostvalue name='num_proc'>2</hostvalue>`."""
    return dict(re.findall(rf"""<{tag} (?:[^<>]* )?name=["']([^"'<>]*)["'][^<>]*>([^<]*)<""", text))


def jobs_of(reply: Reply) -> list[str]:
    """Raises NoAnswer."""
    text = reply.text
    # The pending jobs are a <job_info> inside the outer one, so the last tag alone does not prove the end.
    opened = len(re.findall(r"<job_info(?:\s[^<>]*)?(?<!/)>", text))
    if not reply.ok or not opened or opened != text.count("</job_info>"):
        raise NoAnswer(reply.error or text[:200])
    return [job for job in elements(text, "job_list") if re.fullmatch("[0-9]+", field(job, "JB_job_number"))]


def task_ranges(job: str) -> list[range]:
    """From `3`, `5-9:1` or `1,4-8:2`. Empty for a job that is no array."""
    ranges = []
    for first, last, step in RANGE.findall(field(job, "tasks")):
        with suppress(ValueError):
            ranges.append(range(int(first), int(last or first) + 1, int(step or 1))[:MAX_LISTED_TASKS])
    return ranges
