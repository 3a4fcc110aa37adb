from django import template

from clusters.models import LIMITED, Limits, Queue
from clusters.models.queues import tightest
from common import units

register = template.Library()
register.filter("duration", lambda seconds: units.format_duration(int(seconds)) if seconds is not None else "")
register.filter("memory", lambda megabytes: units.format_memory(megabytes) if megabytes else "")


@register.filter
def allowed(limits: Limits, resource: str) -> str:
    return units.format_bounds(resource, *limits.bounds(resource))


@register.filter
def within(queue: Queue, application: Limits) -> Limits:
    """What the queue allows a job of that application."""
    both = Queue()
    for resource in LIMITED:
        for end, bound in zip(("min", "max"), tightest(resource, queue, application), strict=True):
            setattr(both, f"{end}_{resource}", bound)
    return both
