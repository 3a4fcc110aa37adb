"""What is kept of each name: enough points for a curve, however many there were, and always the last. Pure."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from jobs.results.lines import STEP_NAMES, Value, Values, step_of

Point = list[Any]  # Its place in its file, its step or None, and its value.
OfASource = dict[str, dict[str, Any]]  # By name: `points`, and the `file`, `line`, `text` and `counter` of the last.

SOURCES = ("stderr", "stdout", "csv", "json")  # Of two with one name, the later counts.
EARLIER = "earlier"  # As a source: the job that this one continues.
MAX_NAMES = 100
MAX_TEXT = 200


@dataclass(frozen=True)
class Entry:
    place: int
    line: int
    text: str
    values: Values


def extended(earlier: OfASource, entries: Iterable[Entry], file: str, most: int) -> OfASource:
    """Past MAX_NAMES, those that were printed longest ago give way, since a summary comes last."""
    found = dict(sorted(earlier.items(), key=lambda item: item[1]["points"][-1][0]))
    for entry in entries:
        counter, step = step_of(entry.text, entry.values) or ("", None)
        for name, value in entry.values.items():
            points = found.pop(name, {}).get("points", [])
            points.append([entry.place, step, value])
            found[name] = {
                "points": points,
                "file": file,
                "line": entry.line,
                "text": entry.text[:MAX_TEXT],
                "counter": counter,
            }
            if len(found) > MAX_NAMES:
                del found[next(iter(found))]
    return {name: each | {"points": _thinned(each["points"], most)} for name, each in found.items()}


def merged(by_source: Mapping[str, OfASource]) -> OfASource:
    """Each with its `last` value. A file's one number does not wipe out the curve that a log has drawn."""
    found: OfASource = {}
    for source in SOURCES:
        for name, each in by_source.get(source, {}).items():
            other, last = found.get(name), each["points"][-1][2]
            if other and source == "stdout" and other["last"] != last:  # Nothing says which came later.
                found[f"{name} (stderr)"], other = other, None
            drawn = other if other and len(each["points"]) == 1 else each
            found[name] = each | {"last": last, "points": drawn["points"], "counter": drawn["counter"]}
    for name, earlier in by_source.get(EARLIER, {}).items():
        later = [[place + earlier["points"][-1][0], *rest] for place, *rest in found.get(name, {}).get("points", ())]
        found[name] = found.get(name, earlier) | {"points": earlier["points"] + later}
    return dict(sorted(found.items()))


def carried_over(by_source: Mapping[str, OfASource], most: int) -> OfASource:
    """Into the job that continues this one."""
    found = list(merged(by_source).items())[:MAX_NAMES]
    return {name: each | {"points": _thinned(each["points"], most)} for name, each in found}


def last_values(by_source: Mapping[str, OfASource]) -> Values:
    return {name: each["last"] for name, each in merged(by_source).items()}


def is_a_curve(name: str, series: Mapping[str, Any] | None) -> bool:
    return series is not None and len(series["points"]) > 1 and name.lower() not in STEP_NAMES


def counter_of(series: Mapping[str, Any]) -> str:
    """What the job counts its points by, if those numbers rise."""
    steps = [step for _place, step, _value in series["points"]]
    return series["counter"] if None not in steps and all(a < b for a, b in pairwise(steps)) else ""


def curve(series: Mapping[str, Any], *, by_steps: bool) -> list[tuple[float, Value]]:
    return [(step if by_steps else place, value) for place, step, value in series["points"]]


def _thinned(points: list[Point], most: int) -> list[Point]:
    """The first of each stretch of the file. Stretches only ever double, so the curve keeps still as it grows."""
    if len(points) <= most:
        return points
    stretch = 1 << ((points[-1][0] - points[0][0]) // most).bit_length()
    firsts = {point[0] // stretch: point for point in reversed(points[:-1])}
    return [*reversed(firsts.values()), points[-1]]
