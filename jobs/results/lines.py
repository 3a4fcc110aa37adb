"""The named numbers in one line of a log. Pure."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from clusters.patterns import NUMBER, Pattern

Value = float | None  # None for one that is not finite, which JSON cannot hold.
Values = dict[str, Value]

MAX_NAME, MAX_DEPTH = 80, 4
PAIR = re.compile(
    rf"""(?<![\w./@^-]) (?P<name>[^\W\d][\w./@^-]{{0,59}} (?:\ ?\([\w %/-]{{1,20}}\))?)
    (?P<quote>["']?) (?P<sign>\ *[=:]\ *) (?P<opened>["']?)
    (?:tensor\(|np\.\w+\()? (?P<number>(?>{NUMBER})) (?:/(?P<of>[0-9]{{1,15}}+))?+ (?P=opened)
    (?= s\b | (?![\w:/]|[.-]\w|,[0-9]) )  # Not a time, a date, a version, a list, or a number with a comma.
    (?! %\| | \ ?[*^\u00d7] | \ x\ [0-9] )  # Nor a progress bar, or the start of a formula.
    """,
    re.VERBOSE,
)
FORMULA = re.compile(r" [-+/%@] ")
WORDS_BEFORE = re.compile(r"(?:(?<![^\s,;|(\[])[A-Za-z][A-Za-z0-9-]* ){1,3}\Z")
FILLER = re.compile(r"^(?:(?:DEBUG|INFO|WARN|WARNING|ERROR|(?i:the|final)) )+")
QUALIFIER = re.compile(r"(?i)\b(?:train(?:ing)?|val(?:id(?:ation)?)?|eval|test|dev|best|mean|avg|total|min|max) \Z")
UNIT = re.compile(r"^ ?(?:[mun]?s|sec|secs|seconds|min|h|[KMG]i?B|[km]?eV|Ha|K|it/s) ")
# Says of the whole line which data it is about: `test: loss=0.9`, `[val] loss=0.4`.
PHASE = re.compile(r"(?i)(?<![\w/.-])(train(?:ing)?|val(?:id(?:ation)?)?|eval|test|dev)(?: set)?[:\]] (?![-0-9])")
STEP_NAMES = ("global_step", "step", "iteration", "iter", "epoch")
STEP = re.compile(r"(?i)\b(step|iteration|iter|epoch)[ #\[]+([0-9]{1,12})\b(?![.,][0-9])")


def values_in(line: str, patterns: Sequence[Pattern] = ()) -> Values:
    matched = {name: number(text) for pattern in patterns for name, text in pattern.values_in(line).items()}
    if matched:
        return matched
    if line.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return flattened(json.loads(line))
    return dict(_pairs(line))


def step_of(line: str, values: Values) -> tuple[str, float] | None:
    """What the line counts by, and how far it is."""
    counters = {name.lower(): float(text) for name, text in STEP.findall(line)}
    counters |= {name.lower(): value for name, value in values.items() if value is not None}
    return next(((name, counters[name]) for name in STEP_NAMES if name in counters), None)


def number(text: str) -> Value:
    return _finite(int(text) if re.fullmatch("[-+]?[0-9]{1,15}", text) else float(re.sub("(?<=[0-9.])[dD]", "e", text)))


def flattened(document: Any, prefix: str = "") -> Values:
    """The numbers of a JSON object. Those of one inside it have a name such as `test.accuracy`."""
    values: Values = {}
    for key, value in document.items() if isinstance(document, dict) else ():
        if isinstance(value, dict) and prefix.count(".") < MAX_DEPTH:
            values |= flattened(value, f"{prefix}{key}.")
        elif isinstance(value, str) and re.fullmatch(NUMBER, value) and (name := tidy_name(prefix + key)):
            values[name] = number(value)
        elif type(value) in (int, float) and (name := tidy_name(prefix + key)):
            values[name] = _finite(value)
    return values


def tidy_name(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text[: 2 * MAX_NAME]).split())[
        :MAX_NAME
    ]


def _finite(value: float) -> Value:
    with suppress(OverflowError):
        if math.isfinite(value):
            return value if abs(value) < 2**53 else float(value)
    return None


def _pairs(line: str) -> Iterator[tuple[str, Value]]:
    end, phase = 0, PHASE.search(line)
    for found in PAIR.finditer(line):
        name, sign, before = found["name"], found["sign"], line[max(end, found.start() - 100) : found.start()]
        before, end = UNIT.sub("", before) if end else before, found.end()
        is_an_address = sign == ":" and not found["quote"] and found["number"].isdecimal()  # Such as cuda:0.
        if is_an_address or (sign == " = " and FORMULA.match(line, end)):
            continue
        value, is_a_counter = number(found["number"]), name.lower() in STEP_NAMES
        if found["of"] and not is_a_counter:  # Such as 9843/10000.
            if not (found["number"].isdecimal() and int(found["of"])):
                continue
            value = value and value / int(found["of"])
        # `Test accuracy: 0.9` is a phrase, but in `done loss=0.3` the name is one word.
        words = (QUALIFIER if sign == "=" else WORDS_BEFORE).search(before)
        name = FILLER.sub("", (words[0] if words else "") + name)
        has_a_phase = phase and phase.end() <= found.start() and not is_a_counter
        yield tidy_name(f"{phase[1]} {name}" if phase and has_a_phase else name), value
