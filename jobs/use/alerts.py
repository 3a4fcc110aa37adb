"""Tell a user that a job wastes its CPUs or GPUs, or will run out of memory, while there is time to act."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from common.units import format_duration, format_memory
from jobs.models import Job, Notice
from jobs.use.samples import Sample, mean

IDLE_FOR = 600
FEW_CPUS, FEW_GPU_PERCENT = 0.3, 5
GROWTH_SEEN_FOR, GROWTH_JUDGED_BY = 300, 1800
FORESIGHT = 4 * 3600


def cpus_on_its_node(job: Job, noted: int) -> int:
    """The meter sees one node. The scheduler may have given more there than was asked for, which is no waste."""
    share: int = max(job.request.get("cpus", 1) // job.request.get("nodes", 1), 1)
    return min(noted or share, share)


def find(samples: Sequence[Sample], cpus: int, request: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    if not samples:
        return
    before = [each.seconds for each in samples if each.seconds <= samples[-1].seconds - IDLE_FOR]
    recent = samples[len(before) :] if before else ()
    if recent and all(each.cpus is not None for each in recent):
        busy = mean(recent, "cpus", before[-1]) or 0
        if busy <= FEW_CPUS * cpus and cpus > 2:
            yield {"code": Notice.Occasion.IDLE_CPUS, "used": max(round(busy), 0), "asked": cpus}
    if recent and (percent := mean(recent, "gpu_percent", before[-1])) is not None and percent < FEW_GPU_PERCENT:
        yield {"code": Notice.Occasion.IDLE_GPUS, "asked": request.get("gpus", 1)}
    time_left = request.get("walltime_seconds", math.inf) - samples[-1].seconds
    if (limit := request.get("memory_mb")) and (seconds := _until_full(samples, limit)) < min(time_left, FORESIGHT):
        yield {"code": Notice.Occasion.MEMORY, "seconds": round(seconds), "asked": limit}


def sentence(alert: Mapping[str, Any]) -> str:
    values, asked = dict(alert), alert["asked"]
    if alert["code"] == Notice.Occasion.IDLE_CPUS:
        text = _("This job has used %(used)s of its %(asked)s CPUs for ten minutes. Check that it runs in parallel.")
    elif alert["code"] == Notice.Occasion.IDLE_GPUS:
        text = ngettext(
            "This job has hardly used its GPU for ten minutes.",
            "This job has hardly used its GPUs for ten minutes.",
            asked,
        )
    else:
        text = _("At this rate, its memory of %(limit)s will run out in about %(time)s.")
        step = 60 if alert["seconds"] < 900 else 300 if alert["seconds"] < 3300 else 1800
        values |= {
            "limit": format_memory(asked),
            "time": format_duration(max(round(alert["seconds"] / step), 1) * step),
        }
    if alert.get("task") is None:
        return text % values
    which = (_("Task %(task)s, one of %(count)s") if alert["count"] > 1 else _("Task %(task)s")) % values
    return which + _(":") + f" {text % values}"


def _until_full(samples: Sequence[Sample], limit: int) -> float:
    """By the slowest of three stretches, so that loading data once is not taken for a leak."""
    recent = [each for each in samples if each.seconds >= samples[-1].seconds - GROWTH_JUDGED_BY]
    span = recent[-1].seconds - recent[0].seconds
    if span < GROWTH_SEEN_FOR or recent[-1].memory_mb >= limit:  # Above it, processes must be sharing theirs.
        return math.inf
    marks = [min(recent, key=lambda each: abs(each.seconds - recent[0].seconds - span * n / 3)) for n in range(4)]
    rate = min((b.memory_mb - a.memory_mb) / max(b.seconds - a.seconds, 1) for a, b in pairwise(marks))
    return (limit - recent[-1].memory_mb) / rate if rate > 0 else math.inf
