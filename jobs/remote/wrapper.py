"""The small script that is really submitted. It runs the user's script once, and leaves the evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from clusters.schedulers.base import Scheduler
from clusters.schedulers.script import Expansion, OutputPath
from clusters.schedulers.submission import JobSpec, control_folder
from clusters.transport.paths import RemotePath
from clusters.transport.shell import assignments, command, quote
from jobs.remote import bash
from jobs.remote.staging import sweep_path


@dataclass(frozen=True)
class Payload:
    interpreter: Sequence[str]
    script: RemotePath
    setup: str = ""  # Bash that runs first: the site's prologue, then the user's own lines.
    must_have_completed: Sequence[tuple[RemotePath, int]] = ()  # Control folders, with their numbers of tasks.
    is_sweep: bool = False


def render(spec: JobSpec, payload: Payload, scheduler: Scheduler) -> str:
    control = control_folder(spec.directory, spec.token)
    guards = [command("portal_has_completed", folder, tasks) for folder, tasks in payload.must_have_completed]
    lines = [
        "#!/bin/bash",
        *scheduler.wrapper_header(spec),
        assignments(
            portal_folder=spec.directory,
            portal_start=spec.reading.directory or ".",
            portal_marker=control / f"run.{spec.attempt}",
            portal_truncates=int(spec.reading.truncates_output),
            portal_setup=payload.setup,
            portal_sweep=sweep_path(spec.directory, spec.token) if payload.is_sweep else "",
            portal_reserved=" ".join(map(str, scheduler.reserved_exit_codes)),
        ),
        f"portal_command=({command(*payload.interpreter, payload.script)})",
        f"portal_id={scheduler.job_id_word}",
        *_task_lines(spec, scheduler),
        f"portal_exit_file={quote(control / 'exit')}$portal_task",
        f"portal_dependencies_met() {{ {' && '.join(guards) or 'true'}; }}",
        *_output_lines(spec),
        "",
        bash("wrapper"),
    ]
    return "\n".join(lines)


def _task_lines(spec: JobSpec, scheduler: Scheduler) -> Iterator[str]:
    array = spec.request.array
    if array is None:
        yield "portal_task="
        return
    numbers = scheduler.task_numbers(array)
    if tuple(numbers) == array.indices:
        yield f"export PORTAL_TASK_INDEX={scheduler.task_number_word}"
    else:
        table = " ".join(f"[{number}]={index}" for number, index in zip(numbers, array.indices, strict=True))
        yield f"portal_indices=({table})"
        yield f"export PORTAL_TASK_INDEX=${{portal_indices[{scheduler.task_number_word}]}}"
    yield "portal_task=.$PORTAL_TASK_INDEX"


def _output_lines(spec: JobSpec) -> Iterator[str]:
    reading, suffix = spec.reading, Expansion("$portal_id$portal_task")
    stdout = reading.stdout or (f"{spec.directory}/o.", suffix)
    stderr = stdout if reading.joins_output else reading.stderr or (f"{spec.directory}/e.", suffix)
    yield f"portal_stdout={_word(stdout)}"
    yield f"portal_stderr={_word(stderr)}"


def _word(path: OutputPath) -> str:
    return "".join(f'"{part.word}"' if isinstance(part, Expansion) else quote(part) for part in path)
