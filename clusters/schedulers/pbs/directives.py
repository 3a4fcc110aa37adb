"""#PBS lines into options, as qsub splits them. Each item of a -l or -W list is an option, such as `-l walltime`."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import takewhile

from clusters.schedulers.findings import Fault, Finding, gettext_noop, refuse, repair, warn
from clusters.schedulers.header import DASHES, directive_lines
from clusters.schedulers.pbs import resources, spellings
from clusters.schedulers.pbs.dialects import KNOWN_LETTERS, TORQUE, Dialect
from clusters.schedulers.script import Line, Option
from clusters.transport.shell import encode

MESSAGES = {
    "pbs_not_ascii": gettext_noop(
        "Torque refuses a script with accents in its first 50 bytes. The portal submits it so that they do no harm."
    ),
    "pbs_word_ignored": gettext_noop("Torque ignores “%(word)s” without a message. Write %(spelling)s"),
    "pbs_option_in_comment": gettext_noop(
        "# does not start a comment inside a directive, so %(option)s after it is obeyed. "
        "Put the comment on a line of its own."
    ),
    "pbs_comment": gettext_noop(
        "OpenPBS takes no comment after a directive. Put it on a line of its own, and leave %(spelling)s"
    ),
    "pbs_first_wins": gettext_noop(
        "This %(option)s is ignored, because OpenPBS keeps the first one (line %(first_line)s). Remove one of them."
    ),
}

PREFIX = "#PBS"
WORD = re.compile(r"""(?:\\.?|"[^"]*"|'[^']*'|[^\s\\"'])+""", re.ASCII)
QUOTING = re.compile(r"""\\(.?)|"([^"]*)"|'([^']*)'""")
LIST_ITEM = re.compile(
    r"""\s*([A-Za-z][\w.-]*)\s*"""
    r"""(?:=\s*((?<=preempt_targets=).*|(?:"[^"]*"|'[^']*'|\[[^][]*\]|[^,"'])*+))?(?:,(?!$)|$)""",
    re.ASCII,
)
# A value of -W may hold commas, as `depend=afterok:1,afterany:2` does.
NEXT_ATTRIBUTE = re.compile(r",(?=\s*[A-Za-z_]+\s*=)")


def scan(lines: Sequence[Line], dialect: Dialect) -> tuple[list[Option], list[Finding]]:
    live, findings = directive_lines(list(_joined(lines)), PREFIX, indented=True, after_commands=False)
    options: list[Option] = []
    for line in live:
        try:
            options += _options_of(line, dialect, findings)
        except Fault as fault:
            findings.append(fault.finding)
    if dialect is not TORQUE:
        return list(_first_of_each_resource(options, findings)), findings
    start = encode("\n".join(line.text[:50] for line in lines[:50]))[:50]
    if found := re.search(rb"[^ -~\s]", start):
        findings.append(repair("pbs_not_ascii", lines[start.count(b"\n", 0, found.start())].number))
    return options, findings


def _joined(lines: Sequence[Line]) -> Iterator[Line]:
    """A backslash continues a directive. A line that starts with a colon does not count as a command."""
    remaining = iter(lines)
    for number, text in remaining:
        parts = [text]
        while text.lstrip().startswith(PREFIX) and parts[-1].endswith("\\") and (following := next(remaining, None)):
            parts[-1:] = parts[-1][:-1], following.text
        yield Line(number, "" if text.startswith(":") else "".join(parts))


def _words(line: Line) -> Iterator[str]:
    position = 0
    for found in WORD.finditer(line.text):
        if line.text[position : found.start()].strip():
            break
        yield QUOTING.sub(lambda part: part[1] or part[2] or part[3] or "", found[0])
        position = found.end()
    if line.text[position:].strip():
        raise Fault(refuse("unmatched_quote", line.number))


def _options_of(line: Line, dialect: Dialect, findings: list[Finding]) -> list[Option]:
    words = deque(_words(line))
    options: list[Option] = []
    in_comment = has_warned = False
    while words:
        word = words.popleft()
        if word == "--" and dialect is TORQUE:
            break
        if word.startswith("-") and word.strip("-"):
            options += _letters(word, words, line.number, dialect)
            if in_comment:
                findings.append(warn("pbs_option_in_comment", line.number, option=word[:2]))
        elif dialect is not TORQUE:
            raise Fault(_stray(word, words, options, line))
        elif word.startswith("#"):
            in_comment = True
        elif not (in_comment or has_warned) and (not options or re.match(rf"[{DASHES}]+[A-Za-z]|[\w:]+=.", word)):
            # Torque drops any loose word. Most are prose; these were meant to count.
            findings.append(warn("pbs_word_ignored", line.number, word=word, spelling=_meant(word, words, options)))
            has_warned = True
    return options


def _letters(word: str, following: deque[str], number: int, dialect: Dialect) -> Iterator[Option]:
    for position, letter in enumerate(word[1:], 2):
        name = f"-{letter}"
        if letter in dialect.without_value:
            yield Option(name, None, number)
            continue
        if letter not in KNOWN_LETTERS and position == 2 and re.fullmatch("[A-Za-z]", letter):
            has_value = not word[2:] and following and not following[0].startswith(("-", "#"))
            yield Option(name, following.popleft() if has_value else word[2:] or None, number)
            return
        if letter not in dialect.with_value:
            written = word.partition("=")[0]
            spelling = spellings.for_unknown_option(word, dialect, following[0] if following else "")
            raise Fault(refuse("unknown_option", number, option=written, scheduler=dialect.title, spelling=spelling))
        if not word[position:] and not following:
            raise Fault(refuse("missing_value", number, option=name, spelling=spellings.example(name)))
        value = word[position:] or following.popleft()
        if letter == "l":
            yield from _resources(value, following, number, dialect)
        elif letter == "W":
            yield from _attributes(value, number, dialect)
        else:
            yield Option(name, value, number)
        return


def _resources(text: str, following: deque[str], number: int, dialect: Dialect) -> Iterator[Option]:
    position = 0
    while found := LIST_ITEM.match(text, position):
        name = f"-l {resources.canonical(found[1], dialect)}"
        if found[2] is None and resources.is_built_in(name[3:], dialect):  # A site's own may be a switch, as `wd` is.
            raise Fault(refuse("missing_value", number, option=name, spelling=spellings.example(name)))
        yield Option(name, found[2], number)
        position = found.end()
    if position < len(text) or not text:
        # The usual cause is a space after a comma.
        meant = (text + "".join(takewhile(lambda word: not word.startswith(("-", "#")), following))).strip(",")
        is_list = re.fullmatch(r"\w+=[\w:=+.]+(?:,\w+=[\w:=+.]+)*", meant, re.ASCII)
        raise Fault(_bad_list("-l", text, number, dialect, f"-l {meant}" if is_list else ""))


def _attributes(text: str, number: int, dialect: Dialect) -> Iterator[Option]:
    for item in NEXT_ATTRIBUTE.split(text):
        if found := re.fullmatch(r"\s*(\w+)\s*=\s*(.+)", item, re.ASCII):
            yield Option(f"-W {found[1]}", found[2], number)
        elif item and dialect is TORQUE:  # It takes anything else for an extension, meant for Maui.
            yield Option("-W x", item, number)
        else:
            raise Fault(_bad_list("-W", text, number, dialect))


def _bad_list(name: str, text: str, number: int, dialect: Dialect, meant: str = "") -> Finding:
    spelling = meant or spellings.example(name)
    return refuse("bad_value", number, scheduler=dialect.title, option=name, value=text, spelling=spelling)


def _stray(word: str, following: deque[str], options: Sequence[Option], line: Line) -> Finding:
    if word.startswith("#"):
        return refuse("pbs_comment", line.number, spelling=PREFIX + re.split(r"\s#", line.text)[0].rstrip())
    code = "typographic_dash" if word.startswith(tuple(DASHES)) else "stray_word"
    return refuse(code, line.number, word=word, spelling=_meant(word, following, options))


def _meant(word: str, following: deque[str], options: Sequence[Option]) -> str:
    """How the author probably meant a word that belongs to no option."""
    if "=" in word and not word.startswith(tuple(DASHES)):
        return f"-l {word}"
    if word.startswith(tuple(DASHES)) or not options:
        return " ".join(["-" + word.lstrip("-" + DASHES), *following])
    previous = options[-1]
    if previous.name == "-N":
        return "-N " + "_".join([previous.value or "", word, *following])
    return previous.name if previous.value is None else spellings.example(previous.name)


def _first_of_each_resource(options: Sequence[Option], findings: list[Finding]) -> Iterator[Option]:
    """Settled within one script, so that it still wins over the site's options and loses to the form's."""
    seen: dict[str, Option] = {}
    for option in options:
        first = seen.setdefault(option.name, option)
        if first is option or not option.name.startswith("-l "):
            yield option
        elif first.value != option.value:
            findings.append(warn("pbs_first_wins", option.line, option=option.name, first_line=first.line))
