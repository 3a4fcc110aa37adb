"""The small script that is really submitted. It runs the user's script once, and leaves the evidence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from clusters.schedulers.base import Scheduler
from clusters.schedulers.script import Expansion, OutputPath, Reading
from clusters.schedulers.submission import JobSpec, control_folder
from clusters.transport.paths import RemotePath
from clusters.transport.shell import assignments, command, quote
from clusters.variables import exports
from jobs.options import Options
from jobs.remote import bash, logbook
from jobs.remote.exit_files import file_name
from jobs.remote.staging import sweep_path

PLACEHOLDER = re.compile(r"(\$?\{\w+\}|\$\w+)")


@dataclass(frozen=True)
class Awaited:
    """A job that has to have completed."""

    control: RemotePath
    tasks: int
    replaced: Sequence[int] = ()  # The indices that do not count, since they run again in another job.


@dataclass(frozen=True)
class Payload:
    interpreter: Sequence[str]
    script: RemotePath
    setup: str = ""  # Bash that runs first: the site's prologue, then the user's own lines.
    kept_script: RemotePath | None = None  # From which the script is put in its place at the start.
    logbook: RemotePath | None = None
    options: Options = field(default_factory=Options)
    must_have_completed: Sequence[Awaited] = ()
    columns: Sequence[str] = ()  # Of a sweep.
    launchers: frozenset[str] = frozenset()  # Such as mpirun, that the script calls.
    is_continuation: bool = False
    is_retry: bool = False  # Of some tasks of an array.


def render(spec: JobSpec, payload: Payload, scheduler: Scheduler) -> str:
    control = control_folder(spec.directory, spec.token)
    guards = [
        command("portal_has_completed", each.control, each.tasks, *(f"--exclude={file_name(n)}" for n in each.replaced))
        for each in payload.must_have_completed
    ]
    lines = [
        "#!/bin/bash",
        *scheduler.wrapper_header(spec),
        assignments(
            portal_folder=spec.directory,
            portal_marker=control / f"run.{spec.attempt}",
            portal_logbook=payload.logbook or "",
            portal_logbook_bytes=logbook.MAX_BYTES,
            portal_truncates=int(spec.reading.truncates_output),
            portal_setup=payload.setup,
            portal_sweep=sweep_path(spec.directory, spec.token) if payload.columns else "",
            portal_script=payload.script,
            portal_kept_script=payload.kept_script or "",
            portal_unfinished=payload.options.unfinished_code or "",
            portal_is_continuation=payload.is_continuation,
            portal_names_outputs=bool(spec.reading.stdout or spec.reading.stderr),
            portal_gpus=spec.request.gpus or 0,
            portal_reserved=" ".join(map(str, scheduler.reserved_exit_codes)),
        ),
        *_invocation_lines(spec, payload),
        f"portal_id={scheduler.job_id_word}",
        *_task_lines(spec, scheduler),
        f"portal_exit_file={quote(control / 'exit')}$portal_task",
        f"portal_use_file={quote(control / 'use')}$portal_task",
        f"portal_cpus={scheduler.cpus_word}",
        f"portal_dependencies_met() {{ {' && '.join(guards) or 'true'}; }}",
        f"portal_start={_word(spec.reading.start or (spec.reading.directory or '.',))}",
        f"portal_threads={_threads(spec, payload.launchers, scheduler)}",
        *_output_lines(spec),
        f"portal_replaces=({' '.join(_replaced(spec.reading, payload))})",
        "",
        bash("meter", "wrapper"),
    ]
    return "\n".join(lines)


def _invocation_lines(spec: JobSpec, payload: Payload) -> Iterator[str]:
    """A function, since a sweep's variables are set only just before the script starts."""
    variables = dict.fromkeys(["task", "PORTAL_TASK_INDEX"], "PORTAL_TASK_INDEX") if spec.request.array else {}
    variables |= {name: name for name in payload.columns}

    def filled(text: str) -> str:
        pieces = PLACEHOLDER.split(text)
        names = (variables.get(piece.strip("${}")) if at % 2 else None for at, piece in enumerate(pieces))
        parts = (Expansion(f"${name}") if name else piece for name, piece in zip(names, pieces, strict=True) if piece)
        return _word(tuple(parts)) or "''"

    options = payload.options
    words = [command(*payload.interpreter, payload.script), *map(filled, options.arguments)]
    yield "portal_prepare() {"
    yield f"    portal_command=({' '.join(words)})"
    yield f"    portal_goal={filled(options.continue_until)}"
    yield "}"
    yield f"portal_environment={quote('; '.join(exports(options.environment)))}"


def _task_lines(spec: JobSpec, scheduler: Scheduler) -> Iterator[str]:
    array = spec.request.array
    if array is None:
        yield "portal_task= portal_task_number=-"
        return
    yield f"portal_task_number={scheduler.task_number_word}"
    numbers = scheduler.task_numbers(array)
    if tuple(numbers) == array.indices:
        yield f"export PORTAL_TASK_INDEX={scheduler.task_number_word}"
    else:
        table = " ".join(f"[{number}]={index}" for number, index in zip(numbers, array.indices, strict=True))
        yield f"portal_indices=({table})"
        yield f"export PORTAL_TASK_INDEX=${{portal_indices[{scheduler.task_number_word}]}}"
    yield "portal_task=.$PORTAL_TASK_INDEX"


def _threads(spec: JobSpec, launchers: frozenset[str], scheduler: Scheduler) -> str:
    """A process's share of the CPUs. Unless told, OpenMP and BLAS start a thread for each core of the node."""
    request = spec.request
    if spec.reading.parts:  # Where they differ, the CPUs that each is bound to have to tell.
        each = {part.request.cpus_per_task or 1 for part in spec.reading.parts}
        return str(min(each)) if len(each) == 1 else ""
    if request.cpus_per_task or launchers - {"srun"} or (launchers and request.ranks > 1):
        return str(request.cpus_per_task or 1)
    return scheduler.cpus_word or str(max((request.cpus or 1) // (request.nodes or 1), 1))


def _replaced(reading: Reading, payload: Payload) -> Iterator[str]:
    """The variables of the files that start empty. Tasks that run again leave a file that others share."""
    for variable, path in (("portal_stdout", reading.stdout), ("portal_stderr", reading.stderr)):
        is_shared = not any(isinstance(part, Expansion) and "ARRAY" in part.word for part in path or ())
        if path and reading.replaces_output and not (payload.is_continuation or (payload.is_retry and is_shared)):
            yield variable


def _output_lines(spec: JobSpec) -> Iterator[str]:
    reading, suffix = spec.reading, Expansion("$portal_id$portal_task")
    stdout = reading.stdout or (f"{spec.directory}/o.", suffix)
    stderr = stdout if reading.joins_output else reading.stderr or (f"{spec.directory}/e.", suffix)
    yield f"portal_stdout={_word(stdout)}"
    yield f"portal_stderr={_word(stderr)}"


def _word(path: OutputPath) -> str:
    return "".join(f'"{part.word}"' if isinstance(part, Expansion) else quote(part) for part in path)
