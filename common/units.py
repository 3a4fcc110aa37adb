"""Times and sizes in forms and sentences. What could mean two things is refused, with both spellings."""

from collections.abc import Callable
from decimal import Decimal

from django.core.exceptions import ValidationError
from django.utils.formats import number_format
from django.utils.translation import gettext as _

from common import amounts
from common.amounts import MAX_NUMBER


def parse_duration(text: str) -> int:
    return _parse(amounts.seconds, text, _("Write a time like 20m, 2h30m, 5d or 120:00:00."))


def parse_memory(text: str) -> int:
    return _parse(amounts.megabytes, text, _("Write a size like 512M or 4G."))


def format_duration(seconds: int, *, compact: bool = False) -> str:
    """In hours at most, as centres state their limits. `parse_duration` reads it back."""
    parts = ((seconds // 3600, "h"), (seconds // 60 % 60, "m" if compact else "min"), (seconds % 60, "s"))
    gap = "" if compact else " "
    return gap.join(f"{amount}{gap}{unit}" for amount, unit in parts if amount) or f"0{gap}s"


def format_memory(megabytes: int) -> str:
    if megabytes % 512:
        return _("%s MB") % megabytes
    return _("%s GB") % number_format(f"{megabytes / 1024:.12g}")


def format_amount(resource: str, amount: int) -> str:
    if resource == "walltime_seconds":
        return format_duration(amount)
    return format_memory(amount) if resource == "memory_mb" else str(amount)


def format_bounds(resource: str, least: int | None, most: int | None) -> str:
    """Such as "2 to 10" or "up to 2 h". Empty if there are none."""
    ends = {
        end: format_amount(resource, bound) for end, bound in (("least", least), ("most", most)) if bound is not None
    }
    if most is None:
        return _("%(least)s or more") % ends if least else ""
    if most == (least or 0):
        return ends["most"]
    return _("up to %(most)s") % ends if least is None else _("%(least)s to %(most)s") % ends


def ambiguous(text: str, either: str, other: str) -> ValidationError:
    message = _("“%(text)s” could mean %(either)s or %(other)s. Write one of those.")
    return ValidationError(message, "ambiguous", {"text": text.strip(), "either": either, "other": other})


def _parse(read: Callable[[str], Decimal], text: str, advice: str) -> int:
    try:
        amount = read(text)
    except amounts.Unreadable as error:
        if not error.readings:
            raise ValidationError(advice, "invalid") from error
        raise ambiguous(text, *error.readings) from error
    if not 1 <= amount <= MAX_NUMBER:
        raise ValidationError(_("This is too small.") if amount < 1 else _("This is too large."), "invalid")
    return round(amount)
