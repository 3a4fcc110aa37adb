"""#$ lines into options, as qsub splits them. -l and -q give an option for each item, `soft l` after -soft.

An option that only other versions have is named as it is written, with its hyphen. Its value is its words, quoted.
"""

import re
import shlex
from collections import deque
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from clusters.schedulers.findings import Fault, Finding, gettext_noop, refuse, warn
from clusters.schedulers.gridengine.options import FOREIGN_OPTIONS, SCOPES, WITH_VALUE, WITHOUT_VALUE, example
from clusters.schedulers.gridengine.values import split_list
from clusters.schedulers.header import DASHES, directive_lines
from clusters.schedulers.script import Line, Option

MESSAGES = {
    "gridengine_not_a_comment": gettext_noop(
        "Grid Engine reads every line that starts with #$ as a directive. For a comment, write %(spelling)s"
    ),
    "gridengine_quote_takes_line": gettext_noop(
        "A quoted value takes in the rest of its line, so this one is “%(value)s”. "
        "Move %(rest)s to a #$ line of its own."
    ),
    "gridengine_hash_in_value": gettext_noop(
        "A # starts a comment even inside a word or quotes, so this directive ends at “%(word)s”."
    ),
}

# Any version's options are spelt like this, but for the single capitals that all have.
PLAUSIBLE = re.compile(r"-[a-z][a-z0-9_]*")
NAMES = (*WITH_VALUE, *WITHOUT_VALUE)
# qsub takes a closing quote for an opening one, so the first quoted word runs to the end of the line.
WORD = re.compile(r"""[^ \t"']*["'].*|[^ \t]+""")
OPTION_AFTER_QUOTES = re.compile(r"""[^"']*(?:"[^"]*"|'[^']*')[^ \t"']*[ \t]+(-[A-Za-z].*)""")
FREE_TEXT = ("o", "e", "v", "ac", "sc", "M")  # The job still runs when these take in more than was meant.


def scan(lines: Sequence[Line]) -> tuple[list[Option], list[Finding]]:
    live, findings = directive_lines(lines, "#$", indented=False, after_commands=True)
    options: list[Option] = []
    for line in live:
        try:
            options += list(_options_of(line, findings))
        except Fault as fault:
            findings.append(fault.finding)
    return options, findings


def _options_of(line: Line, findings: list[Finding]) -> Iterator[Option]:
    text, comment, _ = line.text.partition("#")
    words = deque(WORD.findall(text.strip()))
    if words and comment and not text[-1].isspace():
        findings.append(warn("gridengine_hash_in_value", line.number, word=words[-1]))
    strength = ""  # -soft lasts to the end of its line.
    previous = None
    while words:
        if PLAUSIBLE.fullmatch(words[0]) and words[0][1:] not in (*NAMES, *FOREIGN_OPTIONS):
            previous = _unknown(words, line.number, findings)
            yield previous
            continue
        name = _name(words, previous, line)
        value = _value(name, words, line.number, findings) if name in WITH_VALUE else None
        previous = Option(name, value, line.number)
        if name in ("soft", "hard"):
            strength = "soft " if name == "soft" else ""
        elif name in ("l", "q"):
            yield from (Option(strength + name, item, line.number) for item in split_list(value or ""))
        else:
            yield previous


def _unknown(words: deque[str], number: int, findings: list[Finding]) -> Option:
    name, values = words.popleft(), []
    while words and (name[1:] in SCOPES or not re.match("-[A-Za-z]", words[0])):
        values.append(re.sub("[\"']", "", words.popleft()))
    if name in ("-adds", "-mods") and len(values) == 3 and values[0] == "l_hard":  # So that it counts against limits.
        return Option("l", f"{values[1]}={values[2]}", number)
    close = [each for each in NAMES if sorted(each) == sorted(name[1:])] or get_close_matches(name[1:], NAMES, 1, 0.85)
    if close and not name.startswith(("-clear", "-master", "-tcon")):
        spelling = example(close[0])
        findings.append(warn("left_to_scheduler_near", number, option=name, scheduler="Grid Engine", spelling=spelling))
    else:
        findings.append(warn("left_to_scheduler", number, option=name, scheduler="Grid Engine"))
    return Option(name, shlex.join(values), number)


def _name(words: deque[str], previous: Option | None, line: Line) -> str:
    word = words.popleft()
    bare = word.lstrip("-" + DASHES)
    if word.startswith("-") and word[1:] in NAMES:
        return word[1:]
    if word.lstrip("-")[:1] in tuple(DASHES):
        raise Fault(refuse("typographic_dash", line.number, word=word, spelling=f"-{bare}"))
    if word.startswith("-") and bare:
        raise Fault(refuse("unknown_option", line.number, option=word, scheduler="Grid Engine", spelling=_meant(bare)))
    if previous is None and (word not in NAMES or not line.text[0].isspace()):
        raise Fault(refuse("gridengine_not_a_comment", line.number, spelling=f"# ${line.text.rstrip()}"))
    raise Fault(refuse("stray_word", line.number, word=word, spelling=_spelling_with([word, *words], previous)))


def _value(name: str, words: deque[str], number: int, findings: list[Finding]) -> str:
    count = 2 if name == "pe" or (name == "binding" and words and words[0] in ("env", "pe", "set")) else 1
    written = [words.popleft() for _ in range(min(count, len(words)))]
    value = re.sub("[\"']", "", " ".join(written))
    if written and (found := OPTION_AFTER_QUOTES.fullmatch(written[-1])):
        if name not in FREE_TEXT:
            raise Fault(refuse("gridengine_quote_takes_line", number, value=value, rest=found[1]))
        findings.append(warn("gridengine_quote_takes_line", number, value=value, rest=found[1]))
    if len(written) < count or not value.strip():
        raise Fault(refuse("missing_value", number, option=f"-{name}", spelling=example(name)))
    if value.startswith("-") and value[1:] in NAMES:  # qsub takes the next option for the value.
        findings.append(warn("missing_value", number, option=f"-{name}", spelling=example(name)))
    return value


def _meant(bare: str) -> str:
    written, equals, value = bare.partition("=")
    if written in NAMES:
        return f"-{written} {value}" if equals and written in WITH_VALUE else example(written)
    if written in FOREIGN_OPTIONS:
        return example(FOREIGN_OPTIONS[written])
    if close := get_close_matches(written.lower(), NAMES, 1, 0.7):
        return example(close[0])
    if bare[0] in WITH_VALUE:  # -Nname
        return f"-{bare[0]} {bare[1:]}"
    return example(get_close_matches(written, NAMES, 1, 0)[0])


def _spelling_with(strays: list[str], previous: Option | None) -> str:
    """How the author probably meant words that belong to no option."""
    rest = " ".join(strays)
    if previous is None:
        return f"-{rest}"
    name, value = previous.name, previous.value
    if value is None or name.startswith("-"):
        return f"-{name.lstrip('-')}  # {rest}"
    if value.endswith((",", "=")) or rest.startswith((",", "=")) or rest in ("K", "M", "G", "T"):
        return f"-{name} {value}{''.join(strays)}"
    if name == "l" and "=" in strays[0]:
        return f"-l {value},{','.join(strays)}"
    if name == "N":
        return f"-N {'_'.join([value, *strays])}"
    if name in ("o", "e", "i", "wd"):
        return f'-{name} "{value} {rest}"'
    return f"-{name} {value}  # {rest}"
