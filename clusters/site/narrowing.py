"""The part of an edit that narrows access to a cluster, in a form that can be applied to an older copy of it."""

from typing import Any

from clusters.models import Cluster
from clusters.models.cluster import groups_in, host_keys_in, networks_in

NARROW: dict[str, Any] = {
    **dict.fromkeys(["allows_keys", "keys_after_code", "allows_terminals"], False),
    "sends_push": True,
    "realm": "",
    "certificate_authority": {},
}
LISTS = {"host_keys": host_keys_in, "jump_host_keys": host_keys_in, "portal_addresses": networks_in}


def between(before: Cluster, after: Cluster) -> dict[str, Any]:
    """By field: its narrow value, the entries that a list has lost, or the groups that are left."""
    found: dict[str, Any] = {
        name: value for name, value in NARROW.items() if getattr(before, name) != value == getattr(after, name)
    }
    for name, entries_in in LISTS.items():
        if lost := set(entries_in(getattr(before, name))) - set(entries_in(getattr(after, name))):
            found[name] = sorted(lost)
    old, new = groups_in(before.groups), groups_in(after.groups)
    if new and (not old or old - new):
        found["groups"] = sorted(new)
    return found


def apply(cluster: Cluster, narrowing: dict[str, Any]) -> list[str]:
    """Returns the fields that it has changed."""
    values = {name: value for name, value in NARROW.items() if name in narrowing}
    for name, entries_in in LISTS.items():
        entries, lost = entries_in(getattr(cluster, name)), set(narrowing.get(name, ()))
        if lost.intersection(entries):
            values[name] = "\n".join(entry for entry in entries if entry not in lost)
    old, left = groups_in(cluster.groups), set(narrowing.get("groups", ()))
    if left and (not old or old - left):
        values["groups"] = ",".join(sorted(old & left or left))  # No group at all would admit everyone.
    changed = [name for name, value in values.items() if getattr(cluster, name) != value]
    vars(cluster).update(values)
    cluster.save(update_fields=changed)
    return changed
