"""Whether a merged request fits the application, the queue and the scheduler. These guide; the scheduler enforces."""

from collections.abc import Iterator
from dataclasses import replace

from clusters.models import LIMITED, Application, Queue, Registration
from clusters.models.queues import Bounds, is_empty, tightest
from clusters.schedulers.base import Feature, Scheduler
from clusters.schedulers.findings import Finding, refuse
from clusters.schedulers.request import Request
from clusters.schedulers.script import Reading
from clusters.schedulers.status import Overview, QueueInfo
from common.amounts import MAX_NUMBER


def usable_queues(application: Application, groups: list[str] | None) -> list[Queue]:
    """The default first. `groups` is None for a user who has not registered the cluster."""
    return [
        queue for queue in application.ordered_queues() if queue.is_open and (groups is None or queue.admits(groups))
    ]


def widest(resource: str, application: Application, queues: list[Queue]) -> Bounds:
    """What the application allows in at least one of the queues."""
    each = [tightest(resource, application, queue) for queue in queues] or [application.bounds(resource)]
    least = [low for low, _ in each if low is not None]
    most = [high for _, high in each if high is not None]
    return min(least) if len(least) == len(each) else None, max(most) if len(most) == len(each) else None


def choose_queue(application: Application, wanted: str, groups: list[str] | None) -> tuple[Queue | None, list[Finding]]:
    usable = usable_queues(application, groups)
    if not wanted:
        return (usable[0], []) if usable else (None, [refuse("no_queue", field="queue", application=application.name)])
    queue = next((queue for queue in application.ordered_queues() if queue.name == wanted), None)
    if queue in usable:
        return queue, []
    code = "unknown_queue" if queue is None else "queue_closed" if not queue.is_open else "queue_for_groups"
    values = {
        "queue": wanted,
        "application": application.name,
        "allowed": ", ".join(each.name for each in usable) or "—",
    }
    return queue, [refuse(code, None, field="queue", groups=queue.groups if queue else "", **values)]


def check(
    request: Request, application: Application, queue: Queue | None, registration: Registration | None
) -> Iterator[Finding]:
    cluster, adapter = application.cluster, application.cluster.adapter
    for resource in LIMITED:
        yield from _check_bounds(resource, getattr(request, resource), application, queue, registration)
    if request.cpus and request.cpus % (request.cpus_per_task or 1):
        yield refuse("cpus_not_multiple", field="cpus", cpus=request.cpus, each=request.cpus_per_task or 1)
    if cluster.requires_account and not request.account:
        accounts = ", ".join(registration.accounts) if registration else ""
        yield refuse("account_needed_of" if accounts else "account_needed", field="account", accounts=accounts)
    needs = {
        "array": (Feature.ARRAYS, request.array),
        "hold": (Feature.HOLD, request.hold),
        "nodes": (Feature.NODES, (request.nodes or 1) > 1),
    }
    for field, (feature, is_asked) in needs.items():
        if is_asked and feature not in adapter.features:
            yield refuse(f"no_{feature}", field=field, cluster=str(cluster))


def check_queue(request: Request, queue: Queue) -> Iterator[Finding]:
    for resource in LIMITED:
        value = getattr(request, resource) or (0 if resource == "gpus" else None)
        if value is not None and _breaks(value, queue.bounds(resource)):
            yield _beyond(queue.bounds(resource), resource, value, queue=queue.name, others="")


def check_nodes(
    request: Request, overridden: frozenset[str], reading: Reading, info: QueueInfo | None
) -> Iterator[Finding]:
    """By what the scheduler has said of the queue's nodes."""
    if info is None or reading.overcommits:
        return
    nodes = request.nodes if "nodes" in overridden else reading.at_most.get("nodes", request.nodes)
    each = max(-(-(request.cpus or 1) // nodes) if nodes else 1, request.cpus_per_task or 1)
    if info.cpus_per_node and each > info.cpus_per_node:
        yield refuse("no_such_node", field="cpus", queue=info.name, most=info.cpus_per_node, cpus=each)
    else:
        most = {f"max_{resource}": amount for resource, amount in info.capacity.items()}
        is_spread = reading.memory_mb_per_cpu and request.ranks > 1 and not (nodes and nodes == request.nodes)
        asked = replace(request, memory_mb=None) if is_spread else request  # Over as many nodes as its memory needs.
        yield from check_queue(asked, Queue(name=info.name, **most))


def check_array(request: Request, overview: Overview, scheduler: Scheduler) -> Iterator[Finding]:
    if array := request.array:
        highest, most = overview.max_array_index, overview.max_array_tasks
        if highest is not None and max(scheduler.task_numbers(array)) > highest:
            yield refuse("index_too_high", field="array", limit=highest, index=array.indices[-1])
        elif most is not None and len(array.indices) > most:
            yield refuse("too_many_tasks", field="array", limit=most)


def _check_bounds(
    resource: str, value: int | None, application: Application, queue: Queue | None, registration: Registration | None
) -> Iterator[Finding]:
    least, most = tightest(resource, application, *([queue] if queue else []))
    if resource == "cpus" and value == 0:
        least = least or 1
    if value is None or (least or 0) <= value <= (MAX_NUMBER if most is None else most):
        return
    is_queues = (
        queue is not None
        and _breaks(value, queue.bounds(resource))
        and not _breaks(value, application.bounds(resource))
    )
    roomier = [
        other.name
        for other in usable_queues(application, registration.groups if registration else None)
        if is_queues and not _breaks(value, other.bounds(resource))
    ]
    whose = {"queue": queue.name} if queue and is_queues else {"application": application.name}
    most = MAX_NUMBER if most is None and value > MAX_NUMBER else most
    yield _beyond((least, most), resource, value, **whose, others=", ".join(roomier))


def _beyond(bounds: Bounds, resource: str, value: int, **values: str) -> Finding:
    ends = {end: bound for end, bound in zip(("least", "most"), bounds, strict=True) if bound is not None}
    return refuse("limit", None, field=resource, resource=resource, value=value, **ends, **values)


def _breaks(value: int, bounds: Bounds) -> bool:
    return is_empty((bounds[0], value)) or is_empty((value, bounds[1]))
