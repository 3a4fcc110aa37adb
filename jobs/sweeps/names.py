"""The environment variable that a sweep's column becomes."""

import re
import unicodedata
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from clusters.variables import RESERVED

MAX_NAME = 100


def variable_names(headings: Sequence[str], line: int) -> tuple[str, ...]:
    taken: dict[str, str] = {}
    for heading in headings:
        name = _variable_name(heading)
        values = {"line": line, "heading": heading[:MAX_NAME], "name": name, "limit": MAX_NAME}
        if not name or not name.isascii():
            message = _("Line %(line)s: “%(heading)s” cannot name a variable. Rename the column, with letters A to Z.")
        elif len(name) > MAX_NAME:
            message = _("Line %(line)s: a column's name may have at most %(limit)s characters. Shorten “%(heading)s”.")
        elif RESERVED.fullmatch(name):
            message = _("Line %(line)s: the job itself needs the variable %(name)s. Rename the column, as my_%(name)s.")
        elif name in taken:
            values["other"] = taken[name]
            message = _("Line %(line)s: the columns “%(other)s” and “%(heading)s” would both be %(name)s. Rename one.")
        else:
            taken[name] = heading
            continue
        raise ValidationError(message % values)
    return tuple(taken)


def _variable_name(heading: str) -> str:
    plain = "".join(part for part in unicodedata.normalize("NFKD", heading) if not unicodedata.combining(part))
    name = "_".join(re.findall(r"\w+", plain))
    return f"_{name}" if name[:1].isdigit() else name
