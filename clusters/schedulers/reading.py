"""From the bytes that a user brings to the text that runs, and what its scheduler makes of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from clusters.schedulers.base import Scheduler
from clusters.schedulers.findings import Finding, refuse, repair, warn
from clusters.schedulers.header import outside_here_documents
from clusters.schedulers.script import Line, Option, Reading
from clusters.transport.shell import decode, encode

MAX_DIRECTIVES = 1000
MAX_DIRECTIVE_LENGTH = 8192
ANY_DIRECTIVE = re.compile(r"\s*(#(?:SBATCH|PBS|OAR|BSUB|\$))\s+[-\u2010-\u2015]")
ODD_SPACES = re.compile("[\u00a0\u2007\u2009\u202f\udca0]")  # The last is Latin-1's.
NAMES = rb"(mpirun|mpiexec|orterun|srun|aprun|ibrun|jsrun|mpprun|pbsdsh)"
# With arguments, or as a whole value that may become a command.
LAUNCHER = re.compile(rb"\b%s(?:\.\w+)?\"?[ \t]+[^\s;&|>]|[\"'=/-]%s\b" % (NAMES, NAMES))
NOT_RUN = re.compile(rb"(?<!\S)#.*|^\s*(?:\"\"\"|''').*|\b(?:echo|printf|which|type|command -v)\s[^;&|]*")
CURLY_QUOTES = re.compile("[\u2018\u2019\u201c\u201d]")


@dataclass(frozen=True)
class Script:
    content: bytes  # Repaired, with every line where it was.
    shebang: tuple[str, ...]  # The interpreter and its argument.
    has_directives: bool  # For any scheduler.
    options: Sequence[Option]
    findings: Sequence[Finding]

    @property
    def line_count(self) -> int:
        return self.content.count(b"\n") + 1

    @cached_property
    def launchers(self) -> frozenset[str]:
        """The commands in it that start a process for each rank."""
        lines = (line for line in self.content.split(b"\n") if b"run" in line or b"mpiexec" in line or b"dsh" in line)
        found = (names for line in lines for names in LAUNCHER.findall(NOT_RUN.sub(b"", line[:2000])))
        return frozenset(b"".join(names).decode() for names in found)


def read_script(content: bytes, scheduler: Scheduler) -> Script:
    if b"\0" in content:
        return Script(content, (), False, (), [refuse("binary_script")])
    lines, findings = _repaired_lines(decode(content), scheduler.prefix)
    repaired = encode("\n".join(line.text for line in lines))
    first = next((line for line in lines if line.text.strip()), None)
    if first is None:
        return Script(repaired, (), False, (), [refuse("empty_script")])

    shebang: tuple[str, ...] = ()
    lines = lines[first.number - 1 :]
    if first.text.lstrip().startswith("#!") and not ANY_DIRECTIVE.match(first.text.replace("!", "", 1)):
        shebang = tuple(first.text.strip()[2:].split(None, 1))
        if shebang and shebang[0].endswith("/env") and not shebang[-1].startswith("-"):
            shebang = (
                shebang[0],
                *first.text.strip()[2:].split()[1:],
            )  # As macOS does. Linux would fail on `python3 -u`.
        if first.number > 1 or not first.text.startswith("#!"):
            findings.append(repair("late_shebang", first.number))
            lines[0] = Line(first.number, first.text.lstrip())

    marked = [line.text for line in lines if scheduler.prefix and line.text.lstrip().startswith(scheduler.prefix)]
    if len(marked) > MAX_DIRECTIVES or any(len(text) > MAX_DIRECTIVE_LENGTH for text in marked):
        refusal = refuse("too_many_directives", limit=MAX_DIRECTIVES, length=MAX_DIRECTIVE_LENGTH)
        return Script(repaired, shebang, True, (), [refusal])

    options, scan_findings = scheduler.scan(lines)
    directives = _directives_in(lines)
    findings += [*scan_findings, *_foreign_directives(directives, scheduler)]
    return Script(repaired, shebang, bool(options or directives), options, findings)


def read_directives(text: str, scheduler: Scheduler, first_number: int) -> tuple[list[Option], list[Finding]]:
    """Directives given apart from a script, one a line, with or without the prefix."""
    lines = [line.text.strip() for line in _repaired_lines(text, scheduler.prefix)[0]]
    if len(lines) > MAX_DIRECTIVES or any(len(line) > MAX_DIRECTIVE_LENGTH for line in lines):
        return [], [refuse("too_many_directives", first_number, limit=MAX_DIRECTIVES, length=MAX_DIRECTIVE_LENGTH)]
    prefixed = [
        Line(number, line if line.startswith("#") else f"{scheduler.prefix} {line}")
        for number, line in enumerate(lines, first_number)
        if line
    ]
    if prefixed and not scheduler.prefix:
        return [], [refuse("option_unusable", prefixed[0].number, option=prefixed[0].text.strip())]
    options, findings = scheduler.scan(prefixed) if prefixed else ([], [])
    return options, [*findings, *_foreign_directives(_directives_in(prefixed), scheduler)]


def interpret(options: Sequence[Option], scheduler: Scheduler) -> tuple[Reading, list[Finding]]:
    """The scheduler's reading of the options, and all that there is to say of them."""
    reading = scheduler.interpret(options)
    explained = {finding.line for finding in reading.findings}
    curly = [
        warn("curly_quotes", option.line, value=option.value)
        for option in options
        if option.value and option.line not in explained and CURLY_QUOTES.search(option.value)
    ]
    return reading, [*reading.findings, *curly]


def _repaired_lines(text: str, prefix: str) -> tuple[list[Line], list[Finding]]:
    findings = []
    if text.startswith("\ufeff"):
        text = text.lstrip("\ufeff")
        findings.append(repair("byte_order_mark", 1))
    # A lone carriage return inside a line, as in a progress bar, is the author's.
    converted = re.sub(r"\r{1,3}(\n|\Z)", r"\1", text) if "\n" in text else text.replace("\r", "\n")
    if converted != text:
        findings.append(repair("line_ends"))
    lines = []
    for number, line in enumerate(converted.split("\n"), 1):
        if not line.isascii() and (plain := ODD_SPACES.sub(" ", line)) != line:
            is_directive = prefix and plain.lstrip().startswith(prefix)
            if is_directive or (number == 1 and plain.startswith("#!")):
                findings.append(repair("odd_spaces", number))
                line = plain
        lines.append(Line(number, line))
    return lines, findings


def _directives_in(lines: Sequence[Line]) -> list[tuple[Line, str]]:
    return [(line, found[1]) for line in outside_here_documents(lines) if (found := ANY_DIRECTIVE.match(line.text))]


def _foreign_directives(directives: list[tuple[Line, str]], scheduler: Scheduler) -> Iterator[Finding]:
    seen = {scheduler.prefix, *scheduler.other_prefixes}
    for line, prefix in directives:
        if prefix not in seen:
            seen.add(prefix)
            yield warn("other_scheduler", line.number, found=prefix, scheduler=scheduler.title)
