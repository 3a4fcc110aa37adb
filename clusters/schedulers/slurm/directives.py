"""#SBATCH lines into options, as sbatch splits them."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

from clusters.schedulers.findings import Fault, Finding, Level, gettext_noop, refuse, warn
from clusters.schedulers.header import DASHES, directive_lines, with_plain_dashes
from clusters.schedulers.script import Line, Option
from clusters.schedulers.slurm import pbs_lines
from clusters.schedulers.slurm.options import (
    ALIASES,
    LONG,
    MAY_HAVE_VALUE,
    MISTAKEN,
    SHORT,
    WITH_VALUE,
    WITHOUT_VALUE,
    example,
)

MESSAGES = {
    "slurm_reads_pbs": gettext_noop(
        "#PBS lines are meant for Torque or OpenPBS. Slurm obeys the common ones, but write them as #SBATCH to be sure."
    ),
    "slurm_one_hyphen": gettext_noop("With one hyphen, %(word)s is read as %(read_as)s. Write %(spelling)s"),
    "slurm_equals_in_value": gettext_noop("The = becomes part of the value “%(value)s”. Write %(spelling)s"),
}

WORD = re.compile(r"""(?:\\.?|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\s\\"'#])+""", re.ASCII)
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
    return options, findings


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
        if word.lower() in ("hetjob", "packjob", ":"):
            raise Fault(refuse("option_unusable", line.number, option=word))
        if word.startswith("--") and len(word) > 2:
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
        raise Fault(_unknown(f"--{written}", number))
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
    written = option.lstrip("-").lower().replace("_", "-")
    meant = MISTAKEN.get(written) or get_close_matches(written, sorted(LONG), 1, 0)[0]
    return refuse("unknown_option", number, option=option, scheduler="Slurm", spelling=example(meant))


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
