"""Estimated starts from Maui's showstart, where a Torque site has it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from clusters.schedulers.status import Record, State
from clusters.transport.shell import Reply, command

MOST_JOBS, SECONDS = 10, 5
ASK = f"""qselect -u "$1" -s Q | head -n {MOST_JOBS} | while IFS=. read -r id _; do
    echo "asked $id $(date +%s)"; showstart "$id" </dev/null
done"""
ANSWER = re.compile(
    r"([0-9]+)(?:\[([0-9]{1,9})\])? ([0-9]{1,10})\n.*"
    r"^Earliest start in +(?:([0-9]{1,2}):)?([0-9]{1,2}):([0-9]{2}):([0-9]{2}) on [^\n]*:([0-9]{2})\n",
    re.MULTILINE | re.DOTALL,
)


def starts_command(login: str) -> str:
    return f"hash showstart 2>/dev/null && {command('timeout', SECONDS, 'bash', '-c', ASK, '-', login)}"


def with_starts(records: Sequence[Record], reply: Reply) -> list[Record]:
    starts = {}
    for answer in filter(None, map(ANSWER.match, reply.text.split("asked "))):
        now, days, hours, minutes, seconds, on_second = (int(number or 0) for number in answer.groups()[2:])
        # The date has neither year nor zone, and the delay is off by the time that the call took. So the delay gives
        # the minute and the date its second, which keeps the estimate the same from poll to poll.
        about = now + ((days * 24 + hours) * 60 + minutes) * 60 + seconds
        start = about + (on_second - about + 30) % 60 - 30
        starts[answer[1], int(answer[2]) if answer[2] else None] = datetime.fromtimestamp(start, UTC)
    return [
        replace(record, expected_start=starts[key])
        if (key := (record.job_id, record.task_number)) in starts and record.state is State.QUEUED
        else record
        for record in records
    ]
