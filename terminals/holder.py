"""What keeps an interactive job's command running on the login node while the portal has no connection to it.

util-linux's `script`, in a session of its own, gives the command a terminal. Two named pipes lead to it, in a private
folder, and nothing that passes is stored.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from clusters.transport import scripts
from clusters.transport.connection import Connection
from jobs.models import Job


@dataclass(frozen=True)
class End:
    at: datetime
    was_killed: bool


def start_script(job: Job, command: str) -> str:
    values = {"folder": "", "submit": command, "prologue": job.cluster.command_prologue}
    return _script(job, "start", "hold", "attach", killed=job.adapter.says_when_shell_is_killed, **values)


def attach_script(job: Job) -> str:
    return _script(job, "attach")


def look(connection: Connection, job: Job) -> Literal["held", "gone"] | End:
    said, _space, how = connection.run(_script(job, "look")).text.strip().partition(" ")
    if said.isdecimal():
        return End(datetime.fromtimestamp(int(said), UTC), how == "killed")
    return "held" if said == "held" else "gone"


def hang_up(connection: Connection, job: Job) -> None:
    connection.run(_script(job, "hang_up"))


def _script(job: Job, *names: str, **values: str) -> str:
    # Not in the home: a pipe works on one machine only. Nor in $TMPDIR, which may go with the login.
    return scripts.filled(f"{__package__}.remote", "holder", *names, holder=f"/tmp/hpcportal-{job.token}", **values)
