"""Times and sizes as people type and read them. What could mean two things is refused, with both spellings."""

import re
from decimal import Decimal

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from clusters.schedulers.request import MAX_NUMBER

AMOUNT = r"([0-9]{1,9}(?:[.,][0-9]{1,2})?)"
SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
TIME_UNIT = r"(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)"
CLOCK = re.compile(r"(?:([0-9]{1,4})-)?([0-9]{1,6}):([0-5]?[0-9]):([0-5]?[0-9])")
MEGABYTES = {"m": 1, "g": 1024, "t": 1024**2}


def parse_duration(text: str) -> int:
    """Seconds, from `20m`, `2h30`, `1,5 h`, `30d`, `120:00:00` or `1-12:00:00`."""
    typed = _squeezed(text)
    typed = re.sub(r"(?<=[0-9]h)([0-5][0-9])$", r"\1m", typed)
    if clock := CLOCK.fullmatch(typed):
        return _in_range(
            sum(int(part or 0) * unit for part, unit in zip(clock.groups(), SECONDS.values(), strict=True))
        )
    if re.fullmatch(f"(?:{AMOUNT}{TIME_UNIT}){{1,4}}", typed):
        parts = re.findall(AMOUNT + TIME_UNIT, typed)
        return _in_range(sum(_decimal(amount) * SECONDS[unit[0]] for amount, unit in parts))
    if found := re.fullmatch(r"([0-9]{1,6})(?::([0-5][0-9]))?", typed):
        first, second = found.groups()
        either, other = (f"{first}h{second}m", f"{first}m{second}s") if second else (f"{first}h", f"{first}m")
        raise _ambiguous(text, either, other)
    raise ValidationError(_("Write a time like 20m, 2h30m, 5d or 120:00:00."), "invalid")


def parse_memory(text: str) -> int:
    """MiB, from `512M`, `4 GB` or `1,5 GiB`."""
    typed = _squeezed(text)
    if found := re.fullmatch(f"{AMOUNT}([mgt])(?:i?[bo])?", typed):
        return _in_range(_decimal(found[1]) * MEGABYTES[found[2]])
    if re.fullmatch(AMOUNT, typed):
        raise _ambiguous(text, f"{typed}G", f"{typed}M")
    raise ValidationError(_("Write a size like 512M or 4G."), "invalid")


def format_duration(seconds: int, *, compact: bool = False) -> str:
    """In hours at most, as centres state their limits. `parse_duration` reads it back."""
    parts = ((seconds // 3600, "h"), (seconds // 60 % 60, "m" if compact else "min"), (seconds % 60, "s"))
    gap = "" if compact else " "
    return gap.join(f"{amount}{gap}{unit}" for amount, unit in parts if amount) or f"0{gap}s"


def format_memory(megabytes: int) -> str:
    return f"{megabytes / 1024:.12g} GB" if megabytes % 512 == 0 else f"{megabytes} MB"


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


def _squeezed(text: str) -> str:
    """Without spaces, except between digits: `1 12:00:00` must not become 112 hours."""
    return re.sub(r"(?<![0-9]) | (?![0-9])", "", " ".join(text.lower().split()))


def _decimal(amount: str) -> Decimal:
    return Decimal(amount.replace(",", "."))


def _in_range(amount: Decimal | int) -> int:
    if not 1 <= amount <= MAX_NUMBER:
        raise ValidationError(_("This is too small.") if amount < 1 else _("This is too large."), "invalid")
    return round(amount)


def _ambiguous(text: str, either: str, other: str) -> ValidationError:
    message = _("“%(text)s” could mean %(either)s or %(other)s. Write one of those.")
    return ValidationError(message, "ambiguous", {"text": text.strip(), "either": either, "other": other})
