"""A job and those that go on from it, as retries or continuations, are one chain."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from portal_client.api import Api, Json
from portal_client.errors import Refused

MOST_TELLING_FIRST = (
    "running", "queued", "held", "submitting", "staging", "failed", "timeout", "cancelled", "unknown", "completed",
)  # fmt: skip


def members(api: Api, job: Json) -> list[Json]:
    """Oldest first, without those that have been removed."""
    found, asked, front = [], {None, job["id"]}, [job]
    while front:
        found.append(each := front.pop())
        for other in {each["origin"], each["previous"], *each["follow_ups"]} - asked:
            asked.add(other)
            try:
                front.append(api.get(f"jobs/{other}/"))
            except Refused as error:
                if error.status != 404:
                    raise
    return oldest_first(found)


def oldest_first(jobs: Iterable[Json]) -> list[Json]:
    return sorted(jobs, key=lambda job: datetime.fromisoformat(job["created_at"]))


def latest(api: Api, job: Json) -> Json:
    return members(api, job)[-1]


def last_with_task(api: Api, job: Json, index: int) -> Json:
    having = (each for each in reversed(members(api, job)) if index in each["request"].get("array_indices", ()))
    return next(having, job)


def as_a_whole(api: Api, job: Json) -> Json:
    """The latest job of a chain, with the state of all of the chain's tasks in place of that of its own few."""
    if not (job["origin"] and job["task_counts"]):
        return job
    rows = list(api.each(f"jobs/{job['id']}/results/"))
    counts = Counter(row["state"] for row in rows)
    state = next(state for state in MOST_TELLING_FIRST if state in counts)
    code = next((row.get("exit_code") for row in rows if row["state"] == state), None)
    return job | {"state": state, "task_counts": counts, "exit_code": code, "run_seconds": None}
