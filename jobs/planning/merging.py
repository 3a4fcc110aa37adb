"""One request from three: the form's values win over the script's directives, and the site's defaults fill the rest."""

from typing import Any

from clusters.models import Application, Limits, Queue
from clusters.models.queues import tightest
from clusters.schedulers.request import Request
from clusters.schedulers.script import Reading

SHAPE = frozenset({"nodes", "cpus", "cpus_per_task", "gpus"})


def merge(
    asked: Request, reading: Reading, application: Application, queue: Queue | None
) -> tuple[Request, frozenset[str]]:
    """Also returns the fields that the scheduler has to be told, because the script does not say them so."""
    scripted, given = reading.request.given(), asked.given()
    values: dict[str, Any] = scripted | given | _processes(asked, reading.request)
    if queue and not (values.get("queue") or "").startswith(f"{queue.name}@"):
        values["queue"] = queue.name
    # A script's own shape can say more than totals do, so a default alone is no reason to rewrite it.
    keeps_shape = bool(SHAPE & scripted.keys()) and all(
        given[name] == scripted.get(name) for name in SHAPE & given.keys()
    )
    values = _defaults(values, reading, [application, *filter(None, [queue])], keeps_shape) | values

    assumed = (
        {"gpus": 0, "hold": False} | ({} if asked.cpus is not None else {"cpus": values.get("nodes", 1)}) | scripted
    )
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


def _processes(asked: Request, scripted: Request) -> dict[str, int]:
    """Where the form gives only one of the total and the CPUs of a process."""
    if asked.cpus is None and asked.cpus_per_task:
        ranks = scripted.ranks if scripted.cpus else asked.nodes or scripted.nodes or 1
        return {"cpus": ranks * asked.cpus_per_task}
    if asked.cpus and not asked.cpus_per_task and asked.cpus % (scripted.cpus_per_task or 1) and scripted.ranks == 1:
        return {"cpus_per_task": asked.cpus}
    return {}


def _defaults(values: dict[str, Any], reading: Reading, rules: list[Limits], keeps_shape: bool) -> dict[str, int]:
    defaults = {"gpus": 0} | {name: least for name in ("gpus", "memory_mb") if (least := tightest(name, *rules)[0])}
    least_nodes, most_nodes = tightest("nodes", *rules)
    if (least_nodes or 1) > 1 or (most_nodes == 1 and not keeps_shape):
        defaults["nodes"] = least_nodes or 1
    defaults["cpus"] = max((defaults | values).get("nodes", 1), tightest("cpus", *rules)[0] or 1)

    shortest, longest = tightest("walltime_seconds", *rules)
    usual = None if "walltime_seconds" in reading.unbounded else getattr(rules[-1], "default_walltime_seconds", None)
    if walltime := usual or longest or shortest:
        defaults["walltime_seconds"] = min(max(walltime, shortest or 0), longest or walltime)
    return defaults
