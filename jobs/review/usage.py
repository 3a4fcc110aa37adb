"""What a job has used against what it asked for, and advice where the two are far apart."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from django.utils.formats import number_format
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from clusters.schedulers.reports import Usage
from common.units import format_duration, format_memory
from jobs.models import Job
from jobs.states import State
from jobs.use import suggestions

LITTLE, HALF, NEARLY_ALL = 0.25, 0.55, 0.9


@dataclass(frozen=True)
class Bar:
    resource: str
    title: str
    used: float
    asked: int | None
    text: str
    source: str  # `scheduler`, or `wrapper` for what the portal measured itself.
    advice: str = ""


def summarise(accounted: Mapping[Any, Usage], measured: Mapping[Any, Usage]) -> dict[str, Any]:
    """Over the tasks of an array: the longest time, the highest memory, and the mean number of busy CPUs."""
    summary: dict[str, Any] = {}
    for source, runs in (("wrapper", measured.values()), ("scheduler", accounted.values())):
        values = {name: [asdict(run)[name] for run in runs] for name in ("elapsed_seconds", "peak_memory_mb")}
        found = {name: max((each for each in all_ if each is not None), default=None) for name, all_ in values.items()}
        timed = [(run.cpu_seconds, run.elapsed_seconds) for run in runs if run.cpu_seconds is not None]
        if elapsed := sum(seconds or 0 for _cpu, seconds in timed):
            found["busy_cpus"] = sum(cpu for cpu, _seconds in timed) / elapsed
        summary |= {name: [value, source] for name, value in found.items() if value is not None}
    return summary


def bars(job: Job) -> list[Bar]:
    usage, request = dict(job.usage or {}), job.request
    if job.run_seconds is not None and not job.is_array:
        usage.setdefault("elapsed_seconds", [job.run_seconds, "scheduler"])
    is_telling = (
        job.state == State.COMPLETED and usage.get("elapsed_seconds", [0])[0] >= suggestions.LONG_ENOUGH_SECONDS
    )
    makers = {"elapsed_seconds": _time, "busy_cpus": _cpus, "peak_memory_mb": _memory}
    return [make(*usage[name], request, is_telling) for name, make in makers.items() if name in usage]  # type: ignore[call-arg]


def _time(used: float, source: str, request: Mapping[str, Any], is_telling: bool) -> Bar:
    limit, advice = request.get("walltime_seconds"), ""
    enough = suggestions.enough("walltime_seconds", used)
    if is_telling and limit and used > NEARLY_ALL * limit:
        advice = _("It came close to its limit. Ask for more time, to be safe.")
    elif is_telling and limit and enough <= LITTLE * limit:
        advice = _("%s would be enough, and shorter jobs start sooner.") % format_duration(enough)
    text = _of(format_duration(int(used)), format_duration(limit) if limit else "")
    return Bar("walltime_seconds", pgettext("used by a job", "Time"), used, limit, text, source, advice)


def _cpus(used: float, source: str, request: Mapping[str, Any], is_telling: bool) -> Bar:
    asked, advice = request.get("cpus"), ""
    if is_telling and asked and asked > 1 and used <= HALF * asked:
        advice = _("Its CPUs were mostly idle. Ask for %d, or check that the program runs in parallel.")
        advice %= suggestions.enough("cpus", used)
    return Bar(
        "cpus", _("CPUs busy"), used, asked, _of(number_format(round(used, 1), 1), str(asked or "")), source, advice
    )


def _memory(used: float, source: str, request: Mapping[str, Any], is_telling: bool) -> Bar:
    asked, advice = request.get("memory_mb"), ""
    enough = suggestions.enough("memory_mb", used)
    if is_telling and asked and used > NEARLY_ALL * asked:
        advice = _("It came close to its limit. Ask for more memory, to be safe.")
    elif is_telling and asked and enough <= HALF * asked:
        advice = _("%s would be enough, and smaller jobs start sooner.") % format_memory(enough)
    text = _of(format_memory(math.ceil(used)), format_memory(asked) if asked else "")
    return Bar("memory_mb", _("Peak memory"), used, asked, text, source, advice)


def _of(used: str, asked: str) -> str:
    return _("%(used)s of %(asked)s") % {"used": used, "asked": asked} if asked else used
