from collections.abc import Mapping
from typing import Any

import yaml
from django.db.models import Model

from clusters.models import Application, Cluster, Limits
from clusters.site.file import keys
from common.units import format_duration

ALWAYS = ("port", "stage_root", "allows_keys")


def export_site() -> str:
    clusters = [_cluster(cluster) for cluster in Cluster.objects.prefetch_related("queues", "applications__queues")]
    return yaml.safe_dump(
        {"clusters": clusters}, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120
    )


def _cluster(cluster: Cluster) -> dict[str, Any]:
    return _values(cluster, keys.CLUSTER | {"certificate_authority": "certificate_authority"}) | {
        "queues": [_values(queue, keys.QUEUE) | _ranges(queue) for queue in cluster.queues.all()],
        "applications": [
            _values(application, keys.APPLICATION)
            | {"queues": [queue.name for queue in application.ordered_queues()]}
            | _ranges(application)
            | ({"web": _values(application, keys.WEB)} if application.is_web else {})
            | ({"workflow": _values(application, keys.WORKFLOW)} if application.workflow_engine else {})
            | _parameters(application)
            for application in cluster.applications.all()
        ],
    }


def _parameters(application: Application) -> dict[str, Any]:
    fields = [_values(parameter, keys.PARAMETER) for parameter in application.parameters.all()]
    return {"fields": fields} if fields else {}


def _values(row: Model, field_of_key: Mapping[str, str]) -> dict[str, Any]:
    defaults, values = type(row)(), {}
    for key, name in field_of_key.items():
        value = getattr(row, name)
        if value == getattr(defaults, name) and key not in ALWAYS:
            continue
        if name.endswith("_seconds"):
            value = format_duration(value, compact=True)
        elif name in keys.LINE_LISTS:
            value = value.splitlines()
        elif name == "groups":
            value = [group.strip() for group in value.split(",")]
        values[key] = value
    return values


def _ranges(limits: Limits) -> dict[str, dict[str, int]]:
    ranges = {
        resource: {
            end: bound for end, bound in zip(("min", "max"), limits.bounds(resource), strict=True) if bound is not None
        }
        for resource in keys.RANGES
    }
    return {resource: bounds for resource, bounds in ranges.items() if bounds}
