"""A job and those that go on from it, as retries or continuations, are one chain."""

from collections.abc import Iterable
from datetime import datetime

from portal_client.api import Api, Json
from portal_client.lookup import shown_id

MOST_TELLING_FIRST = (
    "running", "queued", "held", "submitting", "staging", "failed", "timeout", "cancelled", "unknown", "completed",
)  # fmt: skip


def members(api: Api, job: Json) -> list[Json]:
    """Oldest first, without those that have been removed."""
    return oldest_first(api.each("jobs/", chain=job["id"])) or [job]


def oldest_first(jobs: Iterable[Json]) -> list[Json]:
    return sorted(jobs, key=lambda job: datetime.fromisoformat(job["created_at"]))


def latest(api: Api, job: Json) -> Json:
    return members(api, job)[-1]


def shares_tasks(job: Json) -> bool:
    """Whether it is an array whose tasks have run in several jobs."""
    return bool(job["task_counts"] and (job["origin"] or job["follow_ups"]))


def last_with_task(api: Api, job: Json, index: int) -> Json:
    having = (each for each in reversed(members(api, job)) if index in each["request"].get("array_indices", ()))
    return next(having, job)


def last_runs(api: Api, jobs: Iterable[Json]) -> list[tuple[Json, Json]]:
    """Each task of a chain's members by index, after the job in which it last ran."""
    runs = {task["index"]: (job, task) for job in jobs for task in api.each(f"jobs/{job['id']}/tasks/")}
    return [runs[index] for index in sorted(runs)]


def as_a_whole(job: Json) -> Json:
    """With the state of all of its chain's tasks in place of that of its own."""
    if not shares_tasks(job):
        return job
    counts = job["chain_task_counts"]
    state = next(state for state in MOST_TELLING_FIRST if state in counts)
    code = 0 if state == "completed" else None  # Its own may be that of a task that has run again since.
    return job | {"state": state, "task_counts": counts, "exit_code": code, "run_seconds": None}


def summary(job: Json) -> str:
    counts = ", ".join(f"{count:,} {state}" for state, count in job["chain_task_counts"].items())
    return f"All tasks of job {shown_id(job)} and its chain, as they last ran: {counts}."
