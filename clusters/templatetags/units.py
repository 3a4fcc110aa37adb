from django import template

from clusters import units
from clusters.models import Limits

register = template.Library()
register.filter("duration", lambda seconds: units.format_duration(int(seconds)) if seconds is not None else "")
register.filter("memory", lambda megabytes: units.format_memory(megabytes) if megabytes else "")


@register.filter
def allowed(limits: Limits, resource: str) -> str:
    return units.format_bounds(resource, *limits.bounds(resource))
