"""sbatch obeys #PBS lines too. These are the ones that it turns into a request."""

import re
from collections.abc import Iterator, Sequence

from clusters.schedulers.header import outside_here_documents
from clusters.schedulers.script import Line, Option

MAX_LINES = 200
FLAGS = {
    "A": "account", "e": "error", "J": "array", "M": "mail-user", "N": "job-name", "o": "output", "q": "partition",
    "t": "array",
}  # fmt: skip
FLAG = re.compile(r"(?<!\S)-([A-Za-z])\s*(\"[^\"]*\"|'[^']*'|[^\s-]\S*)")
MAIL_EVENTS = {"a": "FAIL", "b": "BEGIN", "e": "END"}


def find(lines: Sequence[Line]) -> list[Line]:
    return [line for line in outside_here_documents(lines[:MAX_LINES]) if line.text.startswith("#PBS")]


def translate(lines: Sequence[Line]) -> Iterator[Option]:
    for number, text in lines:
        for letter, quoted in FLAG.findall(text[4:].partition("#")[0]):
            for name, value in _meaning(letter, quoted.strip("\"'")):
                yield Option(name, value, number)


def _meaning(letter: str, value: str) -> Iterator[tuple[str, str]]:
    if letter in FLAGS:
        yield FLAGS[letter], value
    elif letter == "m":
        yield "mail-type", ",".join(event for code, event in MAIL_EVENTS.items() if code in value) or "NONE"
    elif letter == "l":
        yield from _resources(dict(re.findall(r"(?<!\w)(\w+)=([0-9][0-9:]*(?<!:)\w*)", value)))


def _resources(asked: dict[str, str]) -> Iterator[tuple[str, str]]:
    if nodes := asked.get("nodes", asked.get("select")):
        yield "nodes", nodes
    if ranks := asked.get("ppn", asked.get("mpiprocs")):
        yield "ntasks-per-node", ranks
    for resource, name, unit in (("ncpus", "mincpus", ""), ("gpus", "gres", "gpu:"), ("walltime", "time", "")):
        if resource in asked:
            yield name, unit + asked[resource]
    if "mem" in asked:
        yield "mem", asked["mem"]
