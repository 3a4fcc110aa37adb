"""Times and sizes as people type them, in any of the portal's languages. The portal's forms read them by this too."""

import re
from decimal import Decimal

# Three decimals may be thousands, except after a zero.
AMOUNT = r"(0[.,][0-9]{3}|[0-9]{1,9}(?:[.,](?:[0-9]{4,6}|[0-9]{1,2}))?)"
THOUSANDS_OR_FRACTION = re.compile(r"([-+]?[1-9][0-9]{0,2})[.,]([0-9]{3})(?![0-9])")
SECONDS = {"d": 86400, "j": 86400, "h": 3600, "m": 60, "s": 1}
TIME_UNIT = (
    r"(d(?:ays?|[ií]as?)?|j(?:ours?)?|h(?:ours?|oras?|eures?|rs?|s)?|m(?:in(?:ut[eo])?s?|n)?"
    r"|s(?:e[cg](?:onde?|undo)?s?)?)"
)
AND = re.compile(r"(?<=[a-z])(?:,? (?:and|e|y|et) |, )(?=[0-9])")
CLOCK = re.compile(r"(?:([0-9]{1,4})-)?([0-9]{1,6}):([0-5]?[0-9]):([0-5]?[0-9])")
MEGABYTES = {"m": 1, "g": 1024, "t": 1024**2}
SIZE_UNIT = r"([mgt])(?:i?[bo]|(?:[eé]ga|iga|[eé]ra)-?(?:byte|octet)?s?)?"


class Unreadable(ValueError):
    """`readings` are two spellings that are clear, if the text could mean either."""

    def __init__(self, *readings: str) -> None:
        self.readings = readings


def seconds(text: str) -> Decimal:
    """From `20m`, `2h30`, `1,5 h`, `3 jours`, `120:00:00` or `1-12:00:00`."""
    typed = re.sub(r"(?<=[0-9]h)([0-5][0-9])$", r"\1m", _squeezed(text))
    typed = re.sub(r"^([0-9]+:[0-5][0-9])(:[0-5][0-9])?h$", lambda found: found[1] + (found[2] or ":00"), typed)
    if clock := CLOCK.fullmatch(typed):
        return Decimal(sum(int(part or 0) * SECONDS[unit] for part, unit in zip(clock.groups(), "dhms", strict=True)))
    if re.fullmatch(f"(?:{AMOUNT}{TIME_UNIT}){{1,4}}", typed):
        parts = re.findall(AMOUNT + TIME_UNIT, typed)
        return sum((_decimal(amount) * SECONDS[unit[0]] for amount, unit in parts), Decimal(0))
    if found := re.fullmatch(r"([0-9]{1,6}):([0-5][0-9])", typed):  # Schedulers disagree on this one.
        raise Unreadable(f"{found[1]}h{found[2]}m", f"{found[1]}m{found[2]}s")
    raise Unreadable(f"{typed}h", f"{typed}m") if re.fullmatch(AMOUNT, typed) else Unreadable(*clear_spellings(typed))


def megabytes(text: str) -> Decimal:
    """MiB, from `512M`, `4 Go` or `1,5 GiB`."""
    typed = re.sub(r"(?<=[0-9]) (?=[0-9]{3}[a-z])", "", _squeezed(text))
    if found := re.fullmatch(AMOUNT + SIZE_UNIT, typed):
        return _decimal(found[1]) * MEGABYTES[found[2]]
    raise Unreadable(f"{typed}G", f"{typed}M") if re.fullmatch(AMOUNT, typed) else Unreadable(*clear_spellings(typed))


def _squeezed(text: str) -> str:
    """Without spaces, except between digits: `1 12:00:00` must not become 112 hours."""
    return re.sub(r"(?<![0-9]) | (?![0-9])", "", AND.sub(" ", " ".join(text.lower().split())))


def _decimal(amount: str) -> Decimal:
    return Decimal(amount.replace(",", "."))


def clear_spellings(typed: str) -> tuple[str, ...]:
    """As thousands and as a fraction, if it starts like `1,500`: languages differ on that by a factor of a thousand."""
    if not (found := THOUSANDS_OR_FRACTION.match(typed)):
        return ()
    whole, decimals, rest = found[1], found[2].rstrip("0"), typed[found.end() :]
    return f"{whole}{found[2]}{rest}", f"{whole}.{decimals}{'0' * (len(decimals) == 3)}".rstrip(".") + rest
