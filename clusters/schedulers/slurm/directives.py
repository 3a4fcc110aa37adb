"""#SBATCH lines into options, as sbatch splits them."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from clusters.schedulers.findings import Fault, Finding, Level, gettext_noop, refuse, warn
from clusters.schedulers.header import DASHES, directive_lines, with_plain_dashes
from clusters.schedulers.script import Line, Option
from clusters.schedulers.slurm import pbs_lines
from clusters.schedulers.slurm.options import (
    ALIASES,
    BURST_BUFFER,
    LONG,
    MAY_HAVE_VALUE,
    NEXT_PART,
    SHORT,
    WITH_VALUE,
    WITHOUT_VALUE,
    example,
    nearest,
    slip_for,
)
from clusters.schedulers.slurm.spellings import respelt

MESSAGES = {
    "slurm_reads_pbs": gettext_noop(
        "#PBS lines are meant for Torque or OpenPBS. Slurm obeys the common ones, but write them as #SBATCH to be sure."
    ),
    "slurm_one_hyphen": gettext_noop("With one hyphen, %(word)s is read as %(read_as)s. Write %(spelling)s"),
    "slurm_equals_in_value": gettext_noop("The = becomes part of the value “%(value)s”. Write %(spelling)s"),
}

WORD = re.compile(r"""(?:\\.?|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\s\\"'#])+""", re.ASCII)
# A site may give the Lua plug-in a prefix of its own, so any line of that shape is kept.
FOR_A_BURST_BUFFER = re.compile(r"#(DW|BB|BB_LUA)\b|#(?!SBATCH|SLURM|PBS|BSUB|OAR)[A-Z][A-Z_]+\s+(\w+\s+)?\w+=\S")
NAME = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)
QUOTING = re.compile(r"""\\(.?)|"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'""")


def scan(lines: Sequence[Line]) -> tuple[list[Option], list[Finding]]:
    lines = [Line(number, re.sub(r"^#SLURM\b", "#SBATCH", text)) for number, text in lines]  # Its old name.
    live, findings = directive_lines(lines, "#SBATCH", indented=False, after_commands=False)
    options: list[Option] = []
    for line in live:
        try:
            options += _options_of(line, findings)
        except Fault as fault:
            findings.append(fault.finding)
    if not any(option.name == "ignore-pbs" for option in options) and (found := pbs_lines.find(lines)):
        findings.append(warn("slurm_reads_pbs", found[0].number))
        options += pbs_lines.translate(found)
    header = takewhile(lambda line: line.text.lstrip()[:1] in ("", "#"), lines)
    for buffer in (line for line in header if FOR_A_BURST_BUFFER.match(line.text)):
        # In its place, since it belongs to the part of the job that it stands in.
        at = next((at for at, option in enumerate(options) if option.line > buffer.number), len(options))
        options.insert(at, Option(BURST_BUFFER, buffer.text, buffer.number))
    return [each for option in options for each in respelt(option)], findings


def _words(line: Line) -> Iterator[str]:
    rest = line.text.strip().removesuffix(" \\")  # It continues nothing, and sbatch ignores it.
    while found := WORD.match(rest):
        yield QUOTING.sub(lambda part: part[1] or re.sub(r"\\(.)", r"\1", part[2] or part[3] or ""), found[0])
        rest = rest[found.end() :].lstrip()
    if rest and not rest.startswith("#"):
        raise Fault(refuse("unmatched_quote", line.number))


def _options_of(line: Line, findings: list[Finding]) -> list[Option]:
    words = deque(_words(line))
    options: list[Option] = []
    while words:
        word = words.popleft()
        if word.lstrip("-")[:1] in tuple(DASHES):
            raise Fault(refuse("typographic_dash", line.number, word=word, spelling=with_plain_dashes(word)))
        if word == ":":
            raise Fault(refuse("stray_word", line.number, word=word, spelling=f"#SBATCH {NEXT_PART}"))
        if word.lower() in (NEXT_PART, "packjob"):
            options.append(Option(NEXT_PART, None, line.number))
        elif word.startswith("--") and len(word) > 2:
            options.append(_long_option(word, words, line.number))
        elif word.startswith("-") and word.strip("-"):
            options += _short_options(word, words, line.number, findings)
        else:
            spelling = _spelling_with([word, *words], options[-1] if options else None)
            raise Fault(refuse("stray_word", line.number, word=word, spelling=spelling))
    return options


def _long_option(word: str, following: deque[str], number: int) -> Option:
    written, equals, value = word[2:].partition("=")
    matches = {written} if written in LONG else {name for name in LONG if name.startswith(written)}
    if len(matches) != 1:
        if not NAME.fullmatch(written) or written == NEXT_PART:
            raise Fault(_unknown(f"--{written}", number))
        # A plug-in of the site's may have added it, or a later release.
        has_next_word = not equals and following and not following[0].startswith("-")
        return Option(written, following.popleft() if has_next_word else value if equals else None, number)
    name = matches.pop()
    if equals and name in WITHOUT_VALUE:
        raise Fault(refuse("stray_word", number, word=value, spelling=example(name)))
    if not equals and name in WITH_VALUE:
        return Option(ALIASES.get(name, name), _next_value(name, following, number), number)
    return Option(ALIASES.get(name, name), value if equals else None, number)


def _short_options(word: str, following: deque[str], number: int, findings: list[Finding]) -> Iterator[Option]:
    meant = word[1:].partition("=")[0]
    for position, letter in enumerate(word[1:], 2):
        if letter not in SHORT:
            raise Fault(_unknown(f"-{meant}", number))
        name, rest = SHORT[letter], word[position:]
        if name in WITHOUT_VALUE or (name in MAY_HAVE_VALUE and not rest):
            yield Option(name, None, number)
            continue
        if meant in LONG:
            remark = warn("slurm_one_hyphen", number, word=word, read_as=f"--{name}={rest}", spelling=f"-{word}")
            if name not in ("output", "error"):  # Only a file's name can be anything.
                raise Fault(replace(remark, level=Level.REFUSE))
            findings.append(remark)
        elif rest.startswith("="):
            findings.append(warn("slurm_equals_in_value", number, value=rest, spelling=f"-{letter} {rest[1:]}"))
        yield Option(name, rest or _next_value(name, following, number), number)
        return


def _next_value(name: str, following: deque[str], number: int) -> str:
    if not following:
        raise Fault(refuse("missing_value", number, option=f"--{name}", spelling=example(name)))
    return following.popleft()


def _unknown(option: str, number: int) -> Finding:
    spelling = example(slip_for(option) or nearest(option, 0))
    return refuse("unknown_option", number, option=option, scheduler="Slurm", spelling=spelling)


def _spelling_with(strays: list[str], previous: Option | None) -> str:
    """How the author probably meant words that belong to no option."""
    if previous is None:
        return "--" + "".join(strays).lstrip("-")
    if previous.value is None:
        return f"--{previous.name}={strays[0]}" if previous.name in MAY_HAVE_VALUE else f"--{previous.name}"
    if previous.value in ("", "=") or previous.value.endswith(",") or strays[0].upper() in ("G", "GB", "M", "MB"):
        return f"--{previous.name}={previous.value.lstrip('=')}{''.join(strays)}"
    rest = " ".join(strays)
    if previous.name in ("job-name", "comment", "output", "error", "chdir"):
        return f'--{previous.name}="{previous.value} {rest}"'
    return f"--{previous.name}={previous.value}  # {rest}"
