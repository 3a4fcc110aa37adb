"""One request from three: the form's values win over the script's directives, and the site's defaults fill the rest."""

from dataclasses import dataclass
from typing import Any

from clusters.models import Application, Limits, Queue
from clusters.models.queues import tightest
from clusters.schedulers.base import Feature, Scheduler
from clusters.schedulers.request import Request
from clusters.schedulers.script import Reading
from clusters.schedulers.status import QueueInfo

SHAPE = frozenset({"nodes", "cpus", "cpus_per_task", "gpus"})


@dataclass(frozen=True)
class Wish:
    """All that a job asks for, whichever queue it goes to."""

    asked: Request
    reading: Reading
    launchers: frozenset[str] = frozenset()


def merge(
    wish: Wish, application: Application, queue: Queue | None, info: QueueInfo | None, scheduler: Scheduler
) -> tuple[Request, frozenset[str]]:
    """Also returns the fields that the scheduler has to be told, since neither the script nor its defaults say so."""
    asked, reading, rules = wish.asked, wish.reading, [application, *filter(None, [queue])]
    scripted, given = reading.request.given(), asked.given()
    values: dict[str, Any] = scripted | given | _processes(wish)
    if queue and not (values.get("queue") or "").startswith(f"{queue.name}@"):
        values["queue"] = queue.name
    # A script's own shape can say more than totals do, so a default alone is no reason to rewrite it.
    keeps_shape = bool(SHAPE & scripted.keys()) and all(
        given[name] == scripted.get(name) for name in SHAPE & given.keys()
    )
    values = ({"gpus": 0} if reading.parts else _defaults(values, reading, rules, keeps_shape)) | values
    if _is_one_program(values, reading.request) and Feature.NODES in scheduler.features:
        values.setdefault("nodes", 1)  # Or the scheduler might scatter its CPUs.

    assumed: dict[str, Any] = {"gpus": 0, "hold": False}
    assumed |= {} if asked.cpus is not None else {"cpus": values.get("nodes", 1)}
    own_walltime = _own_walltime(info, scheduler)
    if "walltime_seconds" not in values and (walltime := _walltime(reading, rules, queue, own_walltime)):
        values["walltime_seconds"] = walltime
        assumed |= {} if "walltime_seconds" in reading.unbounded else {"walltime_seconds": own_walltime}
    assumed |= scripted
    overridden = {name for name, value in values.items() if value != assumed.get(name)}
    if overridden & SHAPE:
        overridden |= {"cpus", "gpus"} & scripted.keys()
    if "cpus_per_task" in overridden:
        overridden.add("cpus")
    if reading.memory_mb_per_cpu and asked.memory_mb is None:
        values["memory_mb"] = int(reading.memory_mb_per_cpu * -(-values["cpus"] // values.get("nodes", 1)))
    elif "memory_mb" in scripted and (reading.memory_mb_per_cpu or values["gpus"] != scripted.get("gpus", 0)):
        overridden.add("memory_mb")  # Or memory that is given for each CPU or GPU would not be what was checked.
    return Request(**values), frozenset(overridden)


def _processes(wish: Wish) -> dict[str, int]:
    """Where the form gives only one of the total and the CPUs of a process."""
    asked, scripted = wish.asked, wish.reading.request
    if asked.cpus is None and asked.cpus_per_task:
        ranks = scripted.ranks if scripted.cpus else asked.nodes or scripted.nodes or 1
        return {"cpus": ranks * asked.cpus_per_task}
    if not (asked.cpus and not asked.cpus_per_task and scripted.cpus and scripted.ranks == 1):
        return {}
    # The script has one process, which stays one unless it shows that it can be many.
    launches_ranks = wish.launchers - {"srun"} or (wish.launchers and scripted.cpus_per_task == 1)
    can_be_many = (launches_ranks or (asked.nodes or 1) > 1) and not asked.cpus % (scripted.cpus_per_task or 1)
    return {} if can_be_many or asked.cpus == scripted.cpus else {"cpus_per_task": asked.cpus}


def _is_one_program(values: dict[str, Any], scripted: Request) -> bool:
    """Whether nobody has said that the CPUs are for several processes."""
    cpus = values["cpus"]
    return 1 < cpus != scripted.cpus and scripted.ranks == 1 and values.get("cpus_per_task", cpus) == cpus


def _defaults(values: dict[str, Any], reading: Reading, rules: list[Limits], keeps_shape: bool) -> dict[str, int]:
    defaults = {"gpus": 0} | {name: least for name in ("gpus", "memory_mb") if (least := tightest(name, *rules)[0])}
    if "memory_mb" in reading.unbounded and (most_memory := tightest("memory_mb", *rules)[1]):
        defaults["memory_mb"] = most_memory
    least_nodes, most_nodes = tightest("nodes", *rules)
    if (least_nodes or 1) > 1 or (most_nodes == 1 and not keeps_shape):
        defaults["nodes"] = least_nodes or 1
    defaults["cpus"] = max((defaults | values).get("nodes", 1), tightest("cpus", *rules)[0] or 1)
    return defaults


def _walltime(reading: Reading, rules: list[Limits], queue: Queue | None, own: int | None) -> int | None:
    """For a job that names none: the administrator's default, else the scheduler's, and within the limits."""
    shortest, longest = tightest("walltime_seconds", *rules)
    usual = (queue and queue.default_walltime_seconds) or own
    walltime = (None if "walltime_seconds" in reading.unbounded else usual) or longest or shortest
    return walltime and min(max(walltime, shortest or 0), longest or walltime)


def _own_walltime(info: QueueInfo | None, scheduler: Scheduler) -> int | None:
    """What the scheduler gives a job that names none, unless a limit of the user's is lower."""
    limits = info.limits if info else {}
    longest = limits.get("max_walltime_seconds") if scheduler.max_time_is_default else None
    return limits.get("default_walltime_seconds") or longest
