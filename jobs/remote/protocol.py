"""The markers that let a submission be repeated without ever starting the script twice.

A marker is a symbolic link, since creating one is atomic, on NFS too, and fails if it exists.
`claim.N` says who calls the scheduler for attempt N; `run.N` says which job may run, or that none may.
"""

import secrets
from dataclasses import dataclass

from clusters.schedulers.base import Scheduler
from clusters.schedulers.submission import Accepted, Refused, Unsure, control_folder, wrapper_path
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, command, printable, quote
from jobs.remote import bash

VOID = "void"
NO_FOLDER, CANNOT_WRITE = 80, 81


@dataclass(frozen=True)
class Voided:
    """No copy of this attempt can start the script any more."""


@dataclass(frozen=True)
class NotSent:
    """The scheduler was not called this time. If the folder is there, it was never called for this attempt."""

    folder_is_there: bool
    message: str


Outcome = Accepted | Refused | Unsure | Voided | NotSent


def submit_command(directory: RemotePath, token: str, attempt: int, wrapper_text: str, scheduler_command: str) -> str:
    return bash(
        "submit",
        folder=directory,
        control=control_folder(directory, token),
        attempt=attempt,
        wrapper=wrapper_path(directory, token, attempt),
        text=wrapper_text,
        submit=scheduler_command,
        nonce=secrets.token_hex(8),
        no_folder=NO_FOLDER,
        cannot_write=CANNOT_WRITE,
    )


def parse_submit(reply: Reply, scheduler: Scheduler) -> Outcome:
    if reply.exit_code in (NO_FOLDER, CANNOT_WRITE):
        return NotSent(reply.exit_code == CANNOT_WRITE, reply.error)
    header, _, stdout = reply.stdout.partition(b"\n")
    runner, _, status = printable(header).partition("|")
    if runner:
        return Voided() if runner == VOID else Accepted(runner)
    if not status.isdecimal():  # The scheduler's command is still running, or was killed.
        return Unsure(reply.error)
    return scheduler.parse_submit(Reply(int(status), stdout, reply.stderr))


def void_command(control: RemotePath, attempt: int) -> str:
    marker = control / f"run.{attempt}"
    return f"{command('ln', '-sn', VOID, marker)}; readlink {quote(marker)}"


def parse_void(reply: Reply) -> Voided | Accepted | Unsure:
    winner = reply.text.strip()
    if not winner:
        return Unsure(reply.error)
    return Voided() if winner == VOID else Accepted(winner)
