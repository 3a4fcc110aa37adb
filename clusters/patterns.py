"""A line that a program prints, with `{name}` in place of each number that is wanted: `Total energy = {energy}`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

MAX_PATTERNS, MAX_LENGTH = 20, 200
NUMBER = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]+|\.(?![^\W\deEdD]))?|\.[0-9]+)(?:[eEdD][-+]?[0-9]+)?|(?i:nan|inf(?:inity)?)\b)"
PLACE = re.compile(r"\{([^\W\d][\w ./@-]{0,59})\}")


@dataclass(frozen=True)
class Pattern:
    names: tuple[str, ...]
    regex: re.Pattern[str]
    keyword: str  # Every line that matches has it, so the cluster sends no others.

    def values_in(self, line: str) -> dict[str, str]:
        found = self.regex.match(line)
        return dict(zip(self.names, found.groups(), strict=True)) if found else {}


@lru_cache(maxsize=256)
def parse(text: str) -> Pattern:
    """`*` stands for any text, and spaces for any number of them. Raises ValidationError."""
    words, names = re.split(r"[\s*]+", PLACE.sub(" ", text)), tuple(PLACE.findall(text))
    if len(text) > MAX_LENGTH or not text.isprintable():
        raise ValidationError(_("A pattern is one line of at most %d characters.") % MAX_LENGTH)
    if not names or not any(words) or len(set(names)) < len(names):
        message = _(
            "“%s” is no pattern. Copy the words of the line, and put a name in braces in place of each number, as in: "
            "Total energy = {energy}"
        )
        raise ValidationError(message % text)
    # Each stretch is taken where it first fits and is never given back, so no line takes long.
    regex = "".join(f"(?>.*?{_stretch(part)})" for part in text.split("*"))
    return Pattern(names, re.compile(regex), max(words, key=len))


def validate(texts: Sequence[str]) -> None:
    if len(texts) > MAX_PATTERNS:
        raise ValidationError(_("Give at most %d patterns.") % MAX_PATTERNS)
    for text in texts:
        parse(text)


def lines_of(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (" ".join(line.split()) for line in text.splitlines()))))


def validate_lines(text: str) -> None:
    validate(lines_of(text))


def _stretch(text: str) -> str:
    literals = (r"\s*+".join(map(re.escape, each.split())) for each in PLACE.split(text)[::2])
    return rf"\s*+((?>{NUMBER}))(?![.,][0-9]{{2}})\s*+".join(literals)
