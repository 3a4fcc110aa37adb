"""How PBS spells counts, times, sizes, names and arrays. Each parser raises ValueError."""

import math
import re
import unicodedata

from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.request import Array
from common.amounts import MAX_NUMBER


def match(pattern: str, text: str) -> re.Match[str]:
    found = re.fullmatch(pattern, text, re.ASCII)
    if not found:
        raise ValueError(text)
    return found


def bounded(number: int, least: int = 0) -> int:
    if not least <= number <= MAX_NUMBER:
        raise ValueError(number)
    return number


def parse_count(text: str, least: int = 0) -> int:
    return bounded(int(match("[0-9]{1,9}", text)[0]), least)


def parse_time(text: str, most_fields: int = 4) -> int:
    """Seconds. The fields count from the right: a fourth is days."""
    found = match(rf"((?:[0-9]{{1,10}}:){{0,{most_fields - 1}}}[0-9]{{1,10}})(?:\.([0-9]*))?", text)
    fields = zip(reversed(found[1].split(":")), (1, 60, 3600, 86400), strict=False)
    return bounded(sum(int(field) * unit for field, unit in fields) + ((found[2] or "") >= "5"))


def format_time(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def parse_size(text: str) -> float:
    """MiB. A bare number is bytes, and `w` is words of eight."""
    number, prefix, unit = match("([0-9]{1,18})([kmgtp]?)([bw]?)", text.lower()).groups()
    size = (int(number) << 10 * " kmgtp".index(prefix or " ")) * (8 if unit == "w" else 1)
    bounded(size >> 20)
    return size / 2**20


def format_size(mebibytes: float) -> str:
    kibibytes = math.ceil(mebibytes * 1024)
    return f"{kibibytes}kb" if kibibytes % 1024 else f"{kibibytes // 1024}mb"


def parse_array(text: str, dialect: Dialect) -> Array:
    """Torque takes a list but no step; OpenPBS takes one range, whose ends differ."""
    if dialect is TORQUE:
        match("[0-9,%-]+", text)
    else:
        found = match("([0-9]{1,9})-([0-9]{1,9})(?::[0-9]+)?(?:%[0-9]+)?", text)
        bounded(int(found[2]), int(found[1]) + 1)
    return Array.parse(text)


def job_name(text: str, dialect: Dialect) -> str:
    """The nearest name that the scheduler takes, with room left for the index that Torque adds."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    # Torque hands its arguments to a site's submit filter through a shell, without escaping them.
    name = re.sub(r"[^A-Za-z0-9_+.-]+", "_", plain).strip("_").lstrip("+.-")
    return name[: dialect.name_length - 16] or "job"
