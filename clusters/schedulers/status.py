"""What a scheduler says of jobs, and of itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple, Self


class State(StrEnum):
    QUEUED = "queued"  # Also while it waits for a dependency or for its turn in an array.
    HELD = "held"  # Until a person acts.
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    TIMEOUT = "timeout"
    CANCELLED = "cancelled"

    @property
    def is_active(self) -> bool:
        return self in (State.QUEUED, State.HELD, State.RUNNING)


class NoAnswer(Exception):
    """The reply says nothing about the jobs: the controller is down, or the text is cut off or makes no sense."""


@dataclass(frozen=True)
class JobRef:
    job_id: str | None  # None while a submission is unclear: list the user's jobs, with their marks.
    token: str
    attempt: int
    is_array: bool = False

    @property
    def mark(self) -> str:
        return f"{self.token}.{self.attempt}"


@dataclass(frozen=True)
class Record:
    """A job, or one task of an array. An array has a record for each task, and none for the whole."""

    job_id: str  # For a task, the array's.
    state: State
    task_number: int | None = None  # As the scheduler counts: see `Scheduler.task_numbers`.
    exit_code: int | None = None  # As a shell gives it, 128 + n for signal n. None if the script did not end.
    reason: str = ""  # The scheduler's own code or words.
    nodes: str = ""
    started_at: datetime | None = None
    ended_at: datetime | None = None
    expected_start: datetime | None = None  # The scheduler's estimate, for one that waits.
    # `<token>.<attempt>`, which tells our job from another with the same id. The empty string for a job that is
    # not the portal's, and None when the reply cannot tell.
    mark: str | None = None
    # What the scheduler has made of the request, where its list tells. It may have chosen these itself.
    queue: str = ""
    walltime_seconds: int | None = None


class Entry(NamedTuple):
    """A job, or a task, in a listing of the whole queue. An array's waiting tasks may share one."""

    job_id: str
    state: State
    task_number: int | None = None
    reason: str | None = None  # Why it waits, if this listing words it as a record does.


@dataclass(frozen=True)
class QueueInfo:
    name: str
    is_open: bool = True
    is_default: bool = False
    # Keys: min_ or max_, then cpus, gpus, nodes, memory_mb or walltime_seconds; default_walltime_seconds;
    # max_jobs_per_user. A limit that the queue lacks is left out.
    limits: Mapping[str, int] = field(default_factory=dict)
    groups: Sequence[str] = ()
    waiting: int | None = None
    running: int | None = None
    free_cpus: int | None = None  # Idle, on the up nodes that it may use. None where the scheduler cannot tell.
    cpus_per_node: int | None = None  # The most that one job can have on any of its nodes, up or not.
    capacity: Mapping[str, int] = field(default_factory=dict)  # Of those nodes, as the fields of a request count.


@dataclass(frozen=True)
class NodeInfo:
    name: str
    is_up: bool
    cpus: int
    cpus_used: int
    gpus: int = 0
    gpus_used: int = 0

    @property
    def free_cpus(self) -> int:
        return max(0, self.cpus - self.cpus_used) if self.is_up else 0


@dataclass(frozen=True)
class Overview:
    queues: Sequence[QueueInfo]
    nodes: Sequence[NodeInfo]
    options: Mapping[str, str] = field(default_factory=dict)  # Values found for `Scheduler.default_options`.
    name: str = ""  # The scheduler's own for this cluster.
    version: str = ""
    known_options: Sequence[str] = ()  # Of its submit command, with those that the site has added.
    max_array_index: int | None = None
    max_array_tasks: int | None = None
    routes_jobs: bool = False  # The site's own code may choose the queue of a job that names none.
    exemptions: Mapping[str, Sequence[str]] = field(default_factory=dict)  # By QOS, the queue limits that it lifts.

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        """Without its nodes, which may be thousands."""
        queues = [QueueInfo(**each) for each in values.get("queues", ())]
        return cls(**{**values, "queues": queues, "nodes": ()})

    def queue(self, name: str) -> QueueInfo | None:
        return next((queue for queue in self.queues if queue.name == name), None)


def exit_code_of(wait_status: int) -> int:
    return 128 + (wait_status & 0x7F) if wait_status & 0x7F else (wait_status >> 8) & 0xFF
