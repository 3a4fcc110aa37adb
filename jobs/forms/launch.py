"""The values that a web application's form starts with."""

from collections.abc import Mapping
from typing import Any

from clusters.models import Application, Registration
from clusters.transport.paths import RemotePath
from jobs import kinds
from jobs.forms.submit import FIELD
from jobs.planning import limits

USUAL_SECONDS = 2 * 3600


def initial_values(query: Mapping[str, Any], application: Application, registration: Registration) -> dict[str, Any]:
    """Its user's last answers. A link may name a folder, and a file to open there."""
    queues = limits.usable_queues(application, registration.groups)
    least, most = limits.widest("walltime_seconds", application, queues[:1])
    values: dict[str, Any] = {"walltime_seconds": max(min(USUAL_SECONDS, most or USUAL_SECONDS), least or 0)}
    if last := registration.jobs.filter(kind=kinds.WEB.code, application=application).first():
        values |= last.asked | {FIELD + name: value for name, value in last.field_values.items()}
        values["extra_directives"] = last.extra_directives
    if query.get("folder"):
        values[f"{FIELD}folder"] = RemotePath.from_text(query["folder"]).as_typed
    return values | {"opens": query.get("opens", "")}
