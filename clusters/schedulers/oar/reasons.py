"""Why a job is not running. OAR leaves a message only when it cannot plan a job; the rest is told by its entry."""

import re
from collections.abc import Mapping

from clusters.schedulers.oar.queries import Entry, list_of, text_of, time_of
from clusters.schedulers.reports import Wait
from clusters.schedulers.submission import find_mark
from clusters.schedulers.waiting import Rules, explain

STATISTICS = re.compile(r"R=[0-9]+,W=|FIFO scheduling OK")
RULES: Rules = (
    ("Hold$", "held"),
    ("anterior task$", "array_throttle"),
    ("anterior |(?i:cannot determine scheduling time due to dependency|inner job: .* is yet to)", "dependency"),
    ("advance reservation$", "start_time"),
    ("scheduled$", "resources"),
    ("(?i:no enough matching resources|cannot find enough resources)", "no_nodes_now"),
    ("(?i:no enough tokens)", "licences"),
)


def why_waiting(reason: str) -> Wait | None:
    return explain(reason, RULES)


def reason_of(entry: Entry, listed: Mapping[str, Entry]) -> str:
    state = text_of(entry, "state")
    if state != "Waiting":
        return message_of(entry) if state == "toError" else state if state in ("Hold", "Suspended") else ""
    if before := sorted(str(job_id) for job_id in list_of(entry, "dependencies") if str(job_id) in listed):
        own, *others = (find_mark(text_of(each, "command")) for each in (entry, *map(listed.__getitem__, before)))
        return "anterior task" if own and set(others) == {own} else f"anterior {before[-1]}"
    if text_of(entry, "reservation") == "Scheduled":
        return "advance reservation"
    return "scheduled" if time_of(entry, "scheduledStart") else message_of(entry)


def message_of(entry: Entry) -> str:
    message = text_of(entry, "message")
    return "" if STATISTICS.match(message) else message
