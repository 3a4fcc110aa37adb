"""Slurm's spellings of counts, times, sizes and GPUs. Each parser raises ValueError."""

import re
from collections.abc import Callable

from common.amounts import MAX_NUMBER

MEGABYTES = {"K": 1 / 1024, "": 1, "M": 1, "G": 1024, "T": 1024**2}
NUMBER = "([0-9]{1,9})"


def _match(pattern: str, text: str) -> re.Match[str]:
    found = re.fullmatch(pattern, text, re.IGNORECASE | re.ASCII)
    if not found:
        raise ValueError(text)
    return found


def _bounded(number: int, least: int = 0) -> int:
    if not least <= number <= MAX_NUMBER:
        raise ValueError(number)
    return number


def parse_count(text: str) -> int:
    return _bounded(int(_match(NUMBER, text)[1]), 1)


def parse_nodes(text: str) -> int:
    """The least of a range."""
    found = _match(rf"{NUMBER}(?:-{NUMBER})?(?:[,:][0-9]{{1,9}})*", text)
    least = parse_count(found[1])
    _bounded(int(found[2] or least), least)
    return least


def parse_time(text: str) -> int | None:
    """Seconds, rounded up to a whole minute. None is no limit."""
    if text.upper() in ("INFINITE", "UNLIMITED", "-1"):
        return None
    days, *parts = _match(rf"(?:{NUMBER}-)?{NUMBER}(?::{NUMBER})?(?::{NUMBER})?", text).groups()
    numbers = [int(part) for part in parts if part is not None]
    units = (3600, 60, 1) if days or len(numbers) == 3 else (60, 1)
    seconds = int(days or 0) * 86400 + sum(number * unit for number, unit in zip(numbers, units, strict=False))
    return _bounded(-(-seconds // 60) * 60) or None


def parse_memory(text: str) -> int:
    found = _match(rf"{NUMBER}(?:([KMGT])B?)?", text)
    return _bounded(-int(-int(found[1]) * MEGABYTES[(found[2] or "").upper()] // 1))


def parse_gpus(text: str) -> int:
    """`2`, `a100:2`, `a100` or a list of those."""
    return _bounded(sum(_type_and_count(part)[1] for part in text.split(",")))


def gpu_type(text: str) -> str:
    return _type_and_count(text.split(",")[0])[0]


def _type_and_count(text: str) -> tuple[str, int]:
    if re.fullmatch(NUMBER, text):
        return "", int(text)
    found = _match(rf"(?![0-9]+\b(?!\.[0-9]*[a-z]))(\w[\w.+-]*)(?::{NUMBER})?", text)
    return found[1], int(found[2] or 1)


def gpus_in(resource: str) -> str | None:
    """What follows `gpu:` in a generic resource, or None if it is another."""
    found = re.fullmatch("(?:gres[:/])?gpu(?::(.*))?", resource, re.DOTALL)
    return found and ("1" if found[1] is None else found[1])


def parse_gres(text: str) -> int | None:
    """The GPUs among generic resources such as `gpu:a100:2,tmpfs:10G`."""
    counts = [parse_gpus(gpus) for part in text.split(",") if (gpus := gpus_in(part)) is not None]
    return _bounded(sum(counts)) if counts else None


def one_of(*words: str) -> Callable[[str], str]:
    return lambda text: _match("|".join(words), text)[0]


def parse_mail_events(text: str) -> str:
    """sbatch refuses a list only if it knows none of its words."""
    known = r"NONE|BEGIN|END|FAIL|REQUEUE|ALL|INVALID_DEPEND|STAGE_OUT|ARRAY_TASKS|TIME_LIMIT(_[589]0)?"
    return _match(rf"(.*,)?({known})(,.*)?", text)[0]


def parse_dependency(text: str) -> str:
    one = r"(singleton|[0-9]+|(after\w*|expand)(:[0-9_+*]+)+)"
    return _match(rf"({one}([,?]{one})*)?", text)[0]


def format_time(seconds: int) -> str:
    minutes = -(-seconds // 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:00"
