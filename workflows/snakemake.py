"""What a part of Snakemake's log says. A step may write there too, so whatever else it holds is passed over."""

import re

from jobs.states import State
from workflows.news import Change, News

NUMBER = "[0-9]{1,9}"
ENTRY = re.compile(
    rf"""^(?:
        Job\ stats:\njob\ +count\n[- ]+\n(?P<plan>(?:\S+\ +{NUMBER}\n)+)
      | (?P<indent>\ *)(?P<heading>(?:local)?(?:rule|checkpoint)|Error\ in\ rule)\ (?P<step>\S{{1,200}}):\n
        (?P<details>(?:(?P=indent)\ {{4}}.*\n)+)
      | \ *Job\ (?P<announced>{NUMBER}):\ (?P<message>.*)\n
      | Job\ (?P<on_slurm>{NUMBER})\ has\ been\ submitted\ with\ SLURM\ jobid\ (?P<slurm_id>[0-9]{{1,20}})
        \ \(log:\ (?P<output>.*)\)\.\n
      | Submitted\ job\ (?P<submitted>{NUMBER})\ with\ external\ jobid\ '(?P<id>[0-9]{{1,20}})'
      | Finished\ jobid:\ (?P<finished>{NUMBER})\ \(Rule:\ (?P<finished_step>\S{{1,200}})\)
      | {NUMBER}\ of\ (?P<total>{NUMBER})\ steps
    )""",
    re.MULTILINE | re.VERBOSE,
)
DETAIL = re.compile(r"^ +(jobid|log|wildcards): (.*?)(?: \(check log file.*)?$", re.MULTILINE)
# The last entry may be only half there, if it is a table or has indented lines.
OPEN_ENTRY = re.compile(
    rb"^(?:Job stats:\n(?:.+\n)*+"
    rb"| *+(?:(?:local)?(?:rule|checkpoint)|Error in rule) \S+:\n(?: {4}.*\n)*+)\Z",
    re.MULTILINE,
)


def whole_entries(data: bytes, *, is_cut: bool) -> bytes:
    """Each entry is written at once, so only a read that stops short of the file's end is likely to split one."""
    lines = data[: data.rfind(b"\n") + 1]
    if is_cut or lines != data:
        found = OPEN_ENTRY.search(lines, max(0, len(lines) - 2**16))
        lines = lines[: found.start()] if found else lines
    return lines or (data if is_cut else b"")


def parse(text: str) -> News:
    news = News()
    for found in ENTRY.finditer(text):
        if found["plan"]:
            rows = [(step[:200], int(count)) for step, count in map(str.split, found["plan"].splitlines())]
            news.planned, news.total = dict(rows[:-1]), rows[-1][1]
        elif found["total"]:
            news.total = int(found["total"])
        elif change := _change(found):
            news.changes.append(change)
    return news


def _change(found: re.Match[str]) -> Change | None:
    if found["announced"]:  # A rule with a message, which takes the place of its name.
        return Change(int(found["announced"]), State.RUNNING, label=found["message"][:300])
    if found["on_slurm"]:
        return Change(int(found["on_slurm"]), State.QUEUED, scheduler_id=found["slurm_id"], output=found["output"])
    if found["submitted"]:
        return Change(int(found["submitted"]), State.QUEUED, scheduler_id=found["id"])
    if found["finished"]:
        return Change(int(found["finished"]), State.COMPLETED, found["finished_step"])
    details = dict(reversed(DETAIL.findall(found["details"])))
    if not re.fullmatch(NUMBER, details.get("jobid", "")):
        return None
    log = details.get("log", "").split(", ")[0]
    if found["heading"].startswith("Error"):
        return Change(int(details["jobid"]), State.FAILED, found["step"], log=log)
    state = State.RUNNING if found["heading"].startswith("local") else State.QUEUED
    return Change(int(details["jobid"]), state, found["step"], details.get("wildcards", "")[:300], log=log)
