"""A run's use over time, from the lines of jobs/remote/meter.sh. Pure."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

LINE = re.compile(rb"([0-9]{1,9}) ([0-9]{1,12}\.[0-9]+) ([0-9]{1,15}) ([0-9]{1,6}) (?:([0-9]{1,3}) ([0-9]{1,9}))?")
KEPT_WHOLE = 40  # The latest, by which alerts go.


class Sample(NamedTuple):
    """Of the time since the one before."""

    seconds: int  # Since the start.
    cpus: float | None  # None if processes have ended and taken their count with them, as those of srun do.
    memory_mb: float
    gpu_percent: float | None
    gpu_memory_mb: float | None


def stored(rows: Iterable[Sequence[Any]]) -> list[Sample]:
    return [Sample(*row) for row in rows]


def extended(
    earlier: Sequence[Sample], lines: Iterable[bytes], state: Mapping[str, Any], most: int
) -> tuple[list[Sample], dict[str, Any]]:
    """`state` is what this has returned the last time."""
    samples, at, used, cpus = list(earlier), state.get("at", 0), state.get("used", 0), state.get("cpus", 0)
    for found in filter(None, map(LINE.fullmatch, lines)):
        now, used_now, cpus = int(found[1]), float(found[2]), int(found[4])
        if now < at:  # It has been requeued.
            at = used = 0
        if now > at:
            busy = round((used_now - used) / (now - at), 2) if used_now >= used else None
            gpu_percent, gpu_memory = (None if text is None else int(text) for text in found.group(5, 6))
            seconds = (samples[-1].seconds if samples else 0) + now - at
            samples.append(Sample(seconds, busy, round(int(found[3]) / 1024, 1), gpu_percent, gpu_memory))
            at, used = now, used_now
    return _thinned(samples, most), {"at": at, "used": used, "cpus": cpus}


def mean(samples: Sequence[Sample], name: str, since: int) -> float | None:
    """Over time. `since` is when the first of them began."""
    starts = [since, *(each.seconds for each in samples)]
    known = [
        (each.seconds - start, value)
        for each, start in zip(samples, starts, strict=False)
        if (value := getattr(each, name)) is not None
    ]
    return round(sum(time * value for time, value in known) / sum(time for time, _value in known), 2) if known else None


def _thinned(samples: list[Sample], most: int) -> list[Sample]:
    """Means of the CPUs and GPUs, and peaks of memory."""
    old, recent = samples[:-KEPT_WHOLE], samples[-KEPT_WHOLE:]
    if len(old) <= most:
        return samples
    stretch, merged = 1 << (old[-1].seconds // most).bit_length(), list[Sample]()
    for _stretch, group in groupby(old, lambda each: each.seconds // stretch):
        own, since = list(group), merged[-1].seconds if merged else 0
        on_gpus = max((each.gpu_memory_mb for each in own if each.gpu_memory_mb is not None), default=None)
        peak = max(each.memory_mb for each in own)
        merged.append(Sample(own[-1].seconds, mean(own, "cpus", since), peak, mean(own, "gpu_percent", since), on_gpus))
    return merged + recent
