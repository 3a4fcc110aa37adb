"""Why a job failed, by the rules in `catalogue.py`. Pure, and silent when in doubt."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from jobs.diagnosis import error_lines
from jobs.diagnosis.catalogue import RULES, Rule, Sign, Weight
from jobs.states import State

MAX_EVIDENCE = 500
GRAVE_REACH = 40  # Lines of other output, after which a program has evidently survived.
KILLED = (137, 143)
BY_CODE = {rule.code: rule for rule in RULES}


@dataclass(frozen=True)
class Symptoms:
    state: str
    exit_code: int | None = None
    reason: str = ""  # The scheduler's own word.
    errors: str = ""  # The end of the error file, then the scheduler's log.


@dataclass(frozen=True)
class Diagnosis:
    code: str
    evidence: str
    values: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Clue:
    index: int
    rule: Rule
    sign: Sign
    found: re.Match[str]


def diagnose(symptoms: Symptoms) -> Diagnosis | None:
    if symptoms.state not in (State.FAILED, State.TIMEOUT, State.UNKNOWN):
        return None
    lines = error_lines.split(symptoms.errors)
    clues = list(_clues(lines))
    if symptoms.state == State.TIMEOUT:
        return _by_scheduler(BY_CODE["time_limit"], symptoms.reason, clues)
    for rule in RULES:
        if rule.reason and re.match(rule.reason, symptoms.reason):
            return _by_scheduler(rule, symptoms.reason, clues)
    if decisive := [clue for clue in clues if clue.sign.weight is Weight.DECISIVE]:
        return _of(decisive[-1])
    last = _last_error(lines, clues, symptoms)
    if last is None:
        return None
    causes = (clue for clue in clues if clue.index < last.index and last.rule.code in clue.rule.leads_to)
    cause = next(causes, None)
    return _of(cause, last) if cause else _of(last)


def sentence(diagnosis: Diagnosis) -> str:
    rule = BY_CODE.get(diagnosis.code)
    if rule is None:  # Stored by another version of the portal.
        return _("It failed for a reason that the portal can no longer describe.")
    return _(rule.named) % diagnosis.values if rule.named and "name" in diagnosis.values else _(rule.sentence)


def advice(diagnosis: Diagnosis) -> str:
    rule = BY_CODE.get(diagnosis.code)
    return _(rule.advice) if rule else _("Read the end of its error file.")


def wants_more(diagnosis: Diagnosis) -> str | None:
    """The field of the request of which more would help."""
    rule = BY_CODE.get(diagnosis.code)
    return rule.wants_more if rule else None


def _clues(lines: Sequence[str]) -> Iterator[Clue]:
    for index, line in enumerate(lines):
        if error_lines.can_tell(line):
            matches = ((rule, sign, sign.pattern.search(line)) for rule in RULES for sign in rule.signs)
            if clue := next((Clue(index, rule, sign, found) for rule, sign, found in matches if found), None):
                yield clue


def _last_error(lines: Sequence[str], clues: Sequence[Clue], symptoms: Symptoms) -> Clue | None:
    """What the job ended on, if a rule knows it."""
    by_index = {clue.index: clue for clue in clues}
    said_since = 0
    for index in reversed(range(len(lines))):
        if clue := by_index.get(index):
            if clue.sign.weight is Weight.SLIGHT:
                return clue if not said_since and _could_end_so(clue.sign, symptoms) else None
            return clue if said_since <= GRAVE_REACH else None
        if not error_lines.adds_nothing(lines[index]):
            if error_lines.is_error(lines[index]):
                return None
            said_since += 1
    return None


def _could_end_so(sign: Sign, symptoms: Symptoms) -> bool:
    """A job that was killed or lost did not end on its last complaint."""
    if symptoms.state == State.UNKNOWN or symptoms.exit_code in KILLED or "exit_status 137" in symptoms.reason:
        return False
    return not sign.exit_codes or symptoms.exit_code in (None, *sign.exit_codes)


def _by_scheduler(rule: Rule, reason: str, clues: Sequence[Clue]) -> Diagnosis:
    own = [clue for clue in clues if clue.rule is rule]
    return _of(own[-1]) if own else Diagnosis(rule.code, reason[:MAX_EVIDENCE])


def _of(cause: Clue, *consequences: Clue) -> Diagnosis:
    lines = [clue.found.string.replace("\r", "\\r") for clue in (cause, *consequences)]
    room = MAX_EVIDENCE // len(lines) - 1
    evidence = "\n".join(line if len(line) <= room else f"{line[: room - 1]}…" for line in lines)
    return Diagnosis(
        cause.rule.code, evidence, {key: value.strip() for key, value in cause.found.groupdict().items() if value}
    )
