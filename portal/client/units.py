"""Times and sizes as the submit form takes them."""

import re

SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
MEGABYTES = {"m": 1, "g": 1024, "t": 1024**2}
AMOUNT = r"([0-9]{1,9}(?:[.,][0-9]{1,2})?) ?"
TIME = AMOUNT + r"(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?"


def seconds(text: str) -> int:
    """A bare `90` or `1:30` is refused, since schedulers disagree on what it means."""
    typed = re.sub(r"(?<=[0-9]h)([0-5][0-9])$", r"\1m", text.strip().lower())
    if clock := re.fullmatch(r"(?:([0-9]{1,4})-)?([0-9]{1,6}):([0-5]?[0-9]):([0-5]?[0-9])", typed):
        return sum(int(part or 0) * unit for part, unit in zip(clock.groups(), SECONDS.values(), strict=True))
    if re.fullmatch(f"(?:{TIME}){{1,4}}", typed):
        return round(sum(_number(amount) * SECONDS[unit[0]] for amount, unit in re.findall(TIME, typed)))
    raise ValueError("write a time like 20m, 2h30m, 5d or 120:00:00.")


def megabytes(text: str) -> int:
    if found := re.fullmatch(f"{AMOUNT}([mgt])(?:i?[bo])?", text.strip().lower()):
        return round(_number(found[1]) * MEGABYTES[found[2]])
    raise ValueError("write a size like 512M or 4G.")


def _number(amount: str) -> float:
    return float(amount.replace(",", "."))
