"""What a scheduler can tell beyond a job's state. Whatever it cannot tell stays None or empty: nothing is guessed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from clusters.transport.paths import RemotePath


@dataclass(frozen=True)
class Trial:
    """The answer to "would you take this job?"."""

    refusal: str = ""  # In the scheduler's words. Empty if it would.
    starts_at: datetime | None = None
    held_by: str = ""  # A limit that would keep it waiting, as a reason for `why_waiting`.


@dataclass(frozen=True)
class Wait:
    """Why a job has not started."""

    code: str  # A key of `waiting.SENTENCES`.
    values: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Usage:
    """Of a job, or of one task of an array."""

    elapsed_seconds: int | None = None
    cpu_seconds: float | None = None  # Over all its processes.
    peak_memory_mb: float | None = None  # Per node, as a request's.


@dataclass(frozen=True)
class Description:
    """A job that was submitted without the portal."""

    job_id: str
    name: str
    queue: str = ""
    account: str = ""
    cpus: int | None = None
    gpus: int | None = None
    memory_mb: int | None = None  # Per node.
    walltime_seconds: int | None = None
    submitted_at: datetime | None = None
    directory: RemotePath | None = None
    # Absolute. In an array's, `TASK` stands for the task's number. None if unknown, or different for each task in
    # a way that a number does not capture.
    stdout: RemotePath | None = None
    stderr: RemotePath | None = None


TASK = "\x01"
