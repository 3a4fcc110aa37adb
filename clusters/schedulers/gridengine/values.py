"""Grid Engine's spellings of names, numbers and ranges. Each parser raises ValueError."""

import math
import re
import unicodedata
from itertools import pairwise

from clusters.schedulers.request import Array
from common.amounts import MAX_NUMBER

MEBIBYTE = 2**20
MULTIPLIERS = {"": 1} | {
    letter: base**power for letters, base in (("kmgt", 1000), ("KMGT", 1024)) for power, letter in enumerate(letters, 1)
}
DECIMAL = r"(?:[0-9]{1,18}(?:\.[0-9]{0,18})?|\.[0-9]{1,18})"
NOT_IN_NAMES = re.compile(r"[^!-~]|[/:@\\*?]")
KEYWORDS = ("NONE", "ALL", "TEMPLATE")
MAX_NAME_LENGTH = 200  # It becomes part of file names.


class UnevenTasks(ValueError):
    """A list that no single range spells. Its argument is the range that spans it."""


def match(pattern: str, text: str) -> re.Match[str]:
    found = re.fullmatch(pattern, text, re.ASCII)
    if not found:
        raise ValueError(text)
    return found


def parse_number(text: str) -> float:
    """One syntax serves counts, sizes and times. Lower-case multipliers are decimal, upper-case ones binary."""
    if text.lower() == "infinity":
        return math.inf
    if text.lower() in ("true", "false"):
        return float(text.lower() == "true")
    if re.fullmatch("0[xX][0-9a-fA-F]{1,15}", text):
        return int(text, 16)
    if ":" in text:
        fields = match(f"({DECIMAL})?:({DECIMAL})?:({DECIMAL})?", text).groups("0")
        return sum(float(field) * unit for field, unit in zip(fields, (3600, 60, 1), strict=True))
    digits, multiplier = match(f"({DECIMAL})([kKmMgGtT]?)", text).groups()
    is_octal = digits.startswith("0") and "." not in digits
    return (int(digits, 8) if is_octal else float(digits)) * MULTIPLIERS[multiplier]


def whole(number: float) -> int | None:
    """None for zero, for INFINITY, and for what is as good as infinite."""
    return int(number) if 1 <= number <= MAX_NUMBER else None


def parse_count(text: str) -> float:
    """Also Altair's `2(A100)`, which asks for two of a kind."""
    return parse_number(re.sub(r"\(.*\)$", "", text))


def parse_priority(text: str) -> int:
    priority = int(match("[-+]?[0-9]{1,4}", text)[0])
    if not -1023 <= priority <= 1024:
        raise ValueError(text)
    return priority


def slot_ranges(text: str) -> list[tuple[int, int]]:
    """The ends of each range in `smp 4`, `smp 2-8,16`, `smp -8` or `smp 2-`."""
    ranges = []
    for part in match(r"[!-~]+ (\S+)", text)[1].split(","):
        low, dash, high = match(r"(?=.*[0-9])([0-9]{1,7})?(?:(-)([0-9]{1,7})?)?", part).groups()
        ends = int(low or 1), int(high or (MAX_NUMBER if dash else low))
        if not min(ends):
            raise ValueError(text)
        ranges.append((min(ends), max(ends)))
    return ranges


def parse_slots(text: str) -> int:
    """The fewest that the job can be given."""
    return min(slot_ranges(text))[0]


def parse_tasks(text: str) -> Array:
    """qsub merges a list, and takes it if one range is left: `1,3` is `1-3:2`."""
    array = Array.parse(",".join(_task_range(part) for part in text.split(",") if part))
    if len({after - before for before, after in pairwise(array.indices)}) > 1:
        raise UnevenTasks(f"{array.indices[0]}-{array.indices[-1]}")
    return array


def format_tasks(array: Array) -> str:
    first, last = array.indices[0], array.indices[-1]
    return f"{first}-{last}:{array.indices[1] - first if last > first else 1}"


def _task_range(text: str) -> str:
    first, last, step = match(r"([0-9]{1,9})(?:-([0-9]{1,9})(?::([0-9]{1,9}))?)?", text).groups()
    low, high = sorted((int(first), int(last or first)))
    if not low:
        raise ValueError(text)
    return f"{low}-{high}:{step or 1}"


def parse_yes(text: str) -> bool:
    return match("y|yes|n|no", text.lower())[0].startswith("y")


def parse_account(text: str) -> str:
    if not text or NOT_IN_NAMES.search(text) or text.upper() in KEYWORDS:
        raise ValueError(text)
    return text


def parse_name(text: str) -> str:
    if parse_account(text)[0].isdigit():
        raise ValueError(text)
    return text


def job_name(text: str) -> str:
    """The nearest name that Grid Engine takes, and that is safe in the file names that scripts make of $JOB_NAME."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    name = re.sub(r"[^A-Za-z0-9._+=-]+", "_", letters).lstrip("-")[:MAX_NAME_LENGTH] or "job"
    return f"job_{name}" if name[0].isdigit() or name.upper() in KEYWORDS else name


def format_time(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def split_list(text: str) -> list[str]:
    return text.replace(",", " ").split()
