"""What can go wrong, in sentences for the person at the terminal."""

from collections.abc import Iterable
from typing import Any

import click

from portal_client.display import plain

PASSING_CODES = ("busy", "too_many_transfers", "connection_lost")
OPTIONS = {  # By the API's name.
    **{
        name: f"--{name.replace('_', '-')}"
        for name in (
            "name",
            "queue",
            "account",
            "nodes",
            "cpus",
            "cpus_per_task",
            "gpus",
            "array",
            "sweep",
            "after",
            "after_any",
            "workdir",
            "workdir_of",
            "continuations",
            "continue_on",
            "continue_until",
            "note",
            "task",
            "tasks",
            "times",
            "takes_changed",
        )
    },
    "sweep_file": "--sweep",
    "fields": "--field",
    "arguments": "--arg",
    "environment": "--env",
    "result_patterns": "--pattern",
    "tags": "--tag",
    "memory_mb": "--memory",
    "walltime_seconds": "--time",
    "extra_directives": "--directive",
    "script_path": "--remote-script",
}


class Failure(click.ClickException):
    def format_message(self) -> str:
        return "\n".join(plain(line) for line in self.message.split("\n"))


class Unanswered(Failure):
    """The request may or may not have been carried out."""


class Refused(Failure):
    def __init__(self, status: int, body: Any, retry_after: str = "") -> None:
        self.status = status
        self.retry_after = int(retry_after) if retry_after.isdecimal() else 0
        self.body: dict[str, Any] = body if isinstance(body, dict) else {}
        self.code = self.body.get("code") if "detail" in self.body else None
        if "detail" in self.body:
            message = str(self.body["detail"])
        else:
            message = "\n".join(_by_field(body or {})) or f"The portal answered with HTTP status {status}."
        if status == 401:
            message += " Run `hpcportal login`, or set PORTAL_TOKEN to a valid token."
        elif self.code in ("not_registered", "sign_in_needed"):
            message += " `hpcportal login --cluster NAME` does that too."
        elif retry_after.isdecimal():
            message += f" Try again in {retry_after} s."
        super().__init__(message)

    @property
    def is_passing(self) -> bool:
        """Without a code it is a proxy's answer, such as while the portal restarts."""
        return self.status in (502, 503, 504) and self.code in (None, *PASSING_CODES)


def _by_field(errors: Any, prefix: str = "") -> list[str]:
    if isinstance(errors, dict) and isinstance(steps := errors.get("steps"), dict):
        return [f"Step {step}: {line}" for step, inner in steps.items() for line in _by_field(inner)]
    if isinstance(errors, dict):
        return [
            line
            for field, inner in errors.items()
            for line in _by_field(
                inner, prefix if field == "non_field_errors" else prefix or f"{OPTIONS.get(field, field)}: "
            )
        ]
    if isinstance(errors, list):
        return [line for inner in errors for line in _by_field(inner, prefix)]
    return [f"{prefix}{errors}"]


def nearest(typed: str, names: Iterable[str]) -> str:
    """A sentence after a space, or nothing."""
    from difflib import get_close_matches

    by_case = {name.lower(): name for name in names}
    return "".join(f" Did you mean “{by_case[name]}”?" for name in get_close_matches(typed.lower(), by_case, 1))


def describe(error: OSError) -> str:
    return f"{error.filename2 or error.filename}: {error.strerror}." if error.filename else str(error)
