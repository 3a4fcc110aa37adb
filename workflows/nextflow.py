"""What a part of Nextflow's log says. A task goes by the first eight digits of its hash, which all its lines have."""

import re

from jobs.states import State
from workflows.news import Change, News

HASH = "[0-9a-f]{2}/[0-9a-f]{6}"
FOLDER = rf"workDir: (?P<folder>/.{{0,4000}}?/(?P<hash>{HASH})[0-9a-f]{{24}})"
NAME = r"(?P<step>[\w:]{1,200})(?: \((?P<label>.{0,300}?)\))?"
STARTING = re.compile(r" - Starting process > ([\w:]{1,200})$")
SUBMITTED = re.compile(rf" - \[\w+\] submitted process {NAME} > jobId: (?P<id>[0-9_.]{{1,40}}); {FOLDER}")
ANNOUNCED = re.compile(rf" - \[(?P<hash>{HASH})\] (?P<verb>Submitted|Re-submitted|Cached) process > {NAME}$")
ENDED = re.compile(
    rf" - Task completed > TaskHandler\[(?:jobId: [^;]{{1,40}}; )?id: [0-9]+; name: {NAME}; status: \w+; "
    rf"exit: (?P<exit>\S+); error: (?P<error>.{{1,1000}}?); {FOLDER}"
)
LONGEST_LINE = 8000


def whole_entries(data: bytes, *, is_cut: bool) -> bytes:
    return data[: data.rfind(b"\n") + 1] or (data if is_cut else b"")


def parse(text: str) -> News:
    news = News()
    for line in (each[:LONGEST_LINE] for each in text.split("\n")):
        if found := STARTING.search(line):
            news.planned[found[1]] = 0  # Nextflow learns of its tasks only as their inputs arrive.
        elif found := SUBMITTED.search(line):
            news.changes.append(_change(found, State.QUEUED))
        elif found := ANNOUNCED.search(line):  # For a task that has gone to the scheduler, this line comes second.
            news.changes.append(_change(found, State.COMPLETED if found["verb"] == "Cached" else State.RUNNING))
        elif found := ENDED.search(line):
            is_done = (found["exit"], found["error"]) == ("0", "-")
            news.changes.append(_change(found, State.COMPLETED if is_done else State.FAILED))
    return news


def _change(found: re.Match[str], state: State) -> Change:
    folder = found.groupdict().get("folder", "")
    return Change(
        int(found["hash"].replace("/", ""), 16),
        state,
        found["step"],
        found["label"] or "",
        found.groupdict().get("id", ""),
        log=folder and f"{folder}/.command.err",
        output=folder and f"{folder}/.command.log",
        only_if_new=state == State.RUNNING,
    )
