"""How the form and the API read the values of a submission that are more than a number."""

import re

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from clusters.schedulers.request import MAX_TASKS, Array, TooManyTasks
from clusters.transport.paths import RemotePath
from common.problems import Problem
from filebrowser.paths import valid_path

ONE_LINE = RegexValidator(r"[\x00-\x1f\x7f]", gettext_lazy("Write it on one line."), inverse_match=True)
ONE_WORD = RegexValidator(r"\A\w[\w.@+:/-]*\Z", gettext_lazy("Use only letters, digits and . _ - + @ : /"))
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
