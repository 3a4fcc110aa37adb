"""How the form and the API read the values of a submission that are more than a number."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from clusters.schedulers.request import MAX_TASKS, Array, TooManyTasks
from clusters.transport.paths import RemotePath
from clusters.variables import RESERVED
from common.problems import Problem
from filebrowser.paths import valid_path

ONE_LINE = RegexValidator(r"[\x00-\x1f\x7f]", gettext_lazy("Write it on one line."), inverse_match=True)
ONE_WORD = RegexValidator(r"\A\w[\w.@+:/-]*\Z", gettext_lazy("Use only letters, digits and . _ - + @ : /"))
MAX_TEXT = 20_000
MAX_TAGS, MAX_TAG, MAX_NOTE = 20, 40, 5000
MAX_COUNT = 10**7


def parse_array(text: str) -> Array:
    try:
        return Array.parse(re.sub(r"\s*([-,:%])\s*", r"\1", text.strip().replace("\u2013", "-").replace(";", ",")))
    except TooManyTasks as error:
        raise ValidationError(_("An array may have at most %(limit)s tasks.") % {"limit": MAX_TASKS}) from error
    except ValueError as error:
        raise ValidationError(_("Write indices like 0-4, 1,3,5 or 1-9:2. Add %2 to run two at a time.")) from error


def parse_path(text: str) -> RemotePath:
    try:
        return valid_path(RemotePath.from_text(text))
    except Problem as problem:
        raise ValidationError(problem.message) from problem


def checked_arguments(arguments: Sequence[str]) -> list[str]:
    _check_texts(arguments)
    return list(arguments)


def checked_environment(values: Mapping[str, str]) -> dict[str, str]:
    _check_texts([*values, *values.values()])
    for name in values:
        if not (name.isascii() and name.isidentifier()):
            raise ValidationError(_("“%s” cannot name a variable. Use letters A to Z, digits and _.") % name[:100])
        if RESERVED.fullmatch(name):
            raise ValidationError(_("The job itself needs the variable %s. Set it in the script, if you must.") % name)
    return dict(values)


def checked_tags(texts: Iterable[str]) -> list[str]:
    """In lower case, so that each has one spelling."""
    tags = sorted({" ".join(tag.lower().split()) for text in texts for tag in re.split("[,;]", text)} - {""})
    if len(tags) > MAX_TAGS or not all(tag.isprintable() and len(tag) <= MAX_TAG for tag in tags):
        message = _("A job may have %(tags)d tags, of up to %(length)d characters each.")
        raise ValidationError(message % {"tags": MAX_TAGS, "length": MAX_TAG})
    return tags


def _check_texts(texts: Collection[str]) -> None:
    if sum(len(text) + 1 for text in texts) > MAX_TEXT:
        raise ValidationError(_("Together they may have %d characters.") % MAX_TEXT)
    for text in texts:
        ONE_LINE(text)
