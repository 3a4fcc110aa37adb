"""Times and sizes as the submit form takes them."""

from collections.abc import Callable
from decimal import Decimal

from portal_client import amounts


def seconds(text: str) -> int:
    return _parse(amounts.seconds, text, "write a time like 20m, 2h30m, 5d or 120:00:00.")


def megabytes(text: str) -> int:
    return _parse(amounts.megabytes, text, "write a size like 512M or 4G.")


def _parse(read: Callable[[str], Decimal], text: str, advice: str) -> int:
    try:
        return round(read(text))
    except amounts.Unreadable as error:
        raise ValueError(f"it could mean {' or '.join(error.readings)}." if error.readings else advice) from error
