from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from django import template

import gateway
from accounts.models import User
from clusters import access
from clusters.access import ways

register = template.Library()


@register.simple_tag
def open_connections(user: User) -> list[dict[str, Any]]:
    rows = []
    for registration in user.registrations.active().filter(cluster__is_local=False):
        with suppress(gateway.Down):
            if connection := access.find_open(registration):
                since = datetime.fromtimestamp(connection.admission.at, UTC)
                rows.append({"registration": registration, "since": since, "way": ways.of(registration)})
    return rows
