"""Figures as people read them."""

from django.utils.formats import number_format
from django.utils.translation import gettext as _

from jobs.statistics.figures import DAY, HOUR, MINUTE


def count(value: float) -> str:
    return number_format(round(value), force_grouping=True)


def hours(value: float) -> str:
    if 0 < value < 0.1:
        return f"< {number_format(0.1)}"
    return number_format(round(value, 1), 1) if 0 < value < 100 else count(value)


def percent(part: float, whole: float) -> str:
    share = 100 * part / whole if whole else 0
    text = "< 1" if 0 < share < 1 else "> 99" if 99 < share < 100 else count(share)
    return _("%s%%") % text


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < MINUTE:
        return _("%s s") % count(seconds)
    if seconds < HOUR:
        return _("%s min") % count(seconds / MINUTE)
    return _("%s h") % hours(seconds / HOUR) if seconds < 2 * DAY else _("%s days") % hours(seconds / DAY)


def tick(value: float) -> str:
    """Short enough for the margin of a chart."""
    size, form = (10**6, _("%sM")) if value >= 10**6 else (1000, _("%sk")) if value >= 1000 else (1, "%s")
    return form % number_format(f"{value / size:g}")
