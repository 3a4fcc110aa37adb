"""What an adapter is given to submit, and the three things that a scheduler's reply can mean."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from clusters.schedulers.request import Request
from clusters.schedulers.script import Reading
from clusters.transport.paths import RemotePath

MARK = re.compile(r"\.portal/([0-9a-f]{32})/job\.([0-9]{1,4})\b")


def wrapper_path(directory: RemotePath, token: str, attempt: int) -> RemotePath:
    return control_folder(directory, token) / f"job.{attempt}"


def control_folder(directory: RemotePath, token: str) -> RemotePath:
    return directory / ".portal" / token


def find_mark(text: str) -> str:
    """`<token>.<attempt>` from text that holds a wrapper's path, else the empty string."""
    marks = MARK.findall(text)
    return ".".join(marks[-1]) if marks else ""


@dataclass(frozen=True)
class Dependency:
    """A job that the scheduler listed as active a moment ago."""

    job_id: str
    is_array: bool
    must_complete: bool
    token: str


@dataclass(frozen=True)
class JobSpec:
    """The submit command runs once, in `directory`, where the wrapper has been written already.

    The wrapper sends the script's output where `reading` says, starts it in the right folder, and does not start it
    if a dependency that had to complete did not. The scheduler's own output belongs in `log`.
    """

    request: Request  # Merged: name, queue and cpus are always set.
    # The fields whose value comes from the form or the site. For the others, pass the script's own options on as
    # they are, since they can say more than a total does (a GPU type, a node property), or nothing if it has none.
    # When any of nodes, cpus and gpus is here, so are the script's cpus and gpus, since they multiply each other.
    overridden: frozenset[str]
    reading: Reading
    directory: RemotePath
    token: str
    attempt: int
    dependencies: Sequence[Dependency] = ()
    most: Mapping[str, int] = field(default_factory=dict)  # The site's limits, to which a range is narrowed.

    @property
    def wrapper(self) -> RemotePath:
        return wrapper_path(self.directory, self.token, self.attempt)

    @property
    def log(self) -> RemotePath:
        """Or, where a scheduler insists on adding to the name, any file whose path starts with this."""
        return control_folder(self.directory, self.token) / "log"


@dataclass(frozen=True)
class Accepted:
    job_id: str  # The <id> of o.<id>: no server name, no brackets.


@dataclass(frozen=True)
class Refused:
    """No job exists, for certain, and asking again would not help."""

    message: str


@dataclass(frozen=True)
class Unsure:
    """The job may exist. The portal looks for it, and submits again if it does not."""

    message: str
