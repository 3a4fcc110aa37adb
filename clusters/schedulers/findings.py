"""What the portal has to say about a script. A finding is a code and values; its sentence is made for the reader."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from clusters.transport.shell import printable

MAX_VALUE_LENGTH = 300


class Level(StrEnum):
    REPAIR = "repair"  # Mended in the submitted copy.
    WARN = "warn"  # It runs, but perhaps not as meant.
    REFUSE = "refuse"


@dataclass(frozen=True)
class Finding:
    level: Level
    code: str
    line: int | None = None
    values: Mapping[str, str | int] = field(default_factory=dict)
    field: str | None = None  # The part of the submission at fault, if not the script.


class Fault(Exception):
    """Ends the reading of one line."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


def repair(code: str, line: int | None = None, **values: str | int) -> Finding:
    return Finding(Level.REPAIR, code, line, _storable(values))


def warn(code: str, line: int | None = None, **values: str | int) -> Finding:
    return Finding(Level.WARN, code, line, _storable(values))


def refuse(code: str, line: int | None = None, *, field: str | None = None, **values: str | int) -> Finding:
    return Finding(Level.REFUSE, code, line, _storable(values), field)


def _storable(values: Mapping[str, str | int]) -> dict[str, str | int]:
    return {
        name: printable(value[:MAX_VALUE_LENGTH]) if isinstance(value, str) else value for name, value in values.items()
    }


def gettext_noop(message: str) -> str:
    """Marks a sentence for translation, which happens when it is shown."""
    return message


# The sentences that several adapters share. Values are data (an option, a spelling that works), never prose.
MESSAGES = {
    "byte_order_mark": gettext_noop("The script starts with a byte order mark, which was removed."),
    "line_ends": gettext_noop("The script has Windows or old Mac line ends, which were converted."),
    "odd_spaces": gettext_noop("A non-breaking space in this directive was replaced by a plain one."),
    "late_shebang": gettext_noop("The #! line should start the file. It was obeyed all the same."),
    "no_shebang": gettext_noop("The script has no #! line, so it runs under %(interpreter)s."),
    "empty_script": gettext_noop("The script is empty. Upload one, pick one on the cluster, or type it."),
    "binary_script": gettext_noop(
        "The script is not plain text. Add a program as a job file and call it from a script; "
        "save a UTF-16 (“Unicode”) file as UTF-8."
    ),
    "too_many_directives": gettext_noop(
        "A script may have at most %(limit)s directive lines of %(length)s characters."
    ),
    "after_first_command": gettext_noop(
        "This directive is ignored, because it comes after the first command (line %(command_line)s). Move it above."
    ),
    "indented": gettext_noop("This directive is ignored, because it is indented. Start the line with %(prefix)s."),
    "misspelt_prefix": gettext_noop("This line is only a comment. A directive starts with exactly %(prefix)s."),
    "in_here_document": gettext_noop(
        "This directive is inside a here-document, but the scheduler applies it to this job all the same."
    ),
    "other_scheduler": gettext_noop("%(found)s lines are meant for another scheduler, and %(scheduler)s ignores them."),
    "variable_not_expanded": gettext_noop(
        "Shell variables are not expanded in directives: “%(value)s” is taken letter for letter."
    ),
    "curly_quotes": gettext_noop('Curly quotes become part of the value %(value)s. Write straight ones: "...".'),
    "typographic_dash": gettext_noop("“%(word)s” starts with a typographic dash. Write %(spelling)s"),
    "unknown_option": gettext_noop("%(option)s is not an option of %(scheduler)s. Did you mean %(spelling)s?"),
    "left_to_scheduler": gettext_noop("The portal does not know %(option)s, and leaves it to %(scheduler)s."),
    "left_to_scheduler_near": gettext_noop(
        "The portal does not know %(option)s, and leaves it to %(scheduler)s. Did you mean %(spelling)s?"
    ),
    "missing_value": gettext_noop("%(option)s needs a value, as in %(spelling)s"),
    "bad_value": gettext_noop("%(scheduler)s does not accept “%(value)s” for %(option)s. Write it like %(spelling)s"),
    "stray_word": gettext_noop("“%(word)s” is neither an option nor its value. Write %(spelling)s"),
    "unmatched_quote": gettext_noop("A quote on this line is never closed. Close it, or remove it."),
    "conflict": gettext_noop("%(option)s cannot be used together with %(other)s. Remove one of them."),
    "option_dropped": gettext_noop("%(option)s was left out: the portal has to learn the job's id and move on."),
    "option_unusable": gettext_noop("The portal cannot submit or follow a job with %(option)s. Remove it."),
    "short_time": gettext_noop("%(value)s is read as minutes and seconds. For hours and minutes, write %(spelling)s"),
    "too_many_tasks": gettext_noop("An array may have at most %(limit)s tasks."),
    "uneven_split": gettext_noop(
        "%(total)s cannot be shared evenly among %(nodes)s nodes. Use a multiple of %(nodes)s."
    ),
}
