"""A job's output and error files, wherever its script has asked for them."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from clusters import access
from clusters.schedulers.reports import TASK
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, assignments, command, printable, quote
from filebrowser.browse.reading import Excerpt, Source, Span
from filebrowser.problems import FileProblem
from jobs import wakeups
from jobs.models import Job, Task
from jobs.remote import exit_files
from jobs.states import State

STREAMS = {"stdout": "o", "stderr": "e"}
NEWS_FOR = timedelta(minutes=3)  # A job that was requeued keeps its old notes for as long as it waits.
WINDOW = 256 * 1024
MAX_LOG_BYTES = 16 * 1024
SECONDS_TO_ANSWER = 10  # Each open page holds a web thread meanwhile, and asks again soon.

# The wrapper has noted the real paths. What was joined to the output, or sent to /dev/null, has no file.
JOINED = ".joined"
NOWHERE = {True: RemotePath(f"/nonexistent/{JOINED}"), False: RemotePath("/nonexistent/file")}
LOCATE = """
found= output=
while IFS= read -r line; do
    [[ $line != "$stream "* ]] || found=${line#* * }
    [[ $line != 'stdout '* ]] || output=${line#* * }
done 2>/dev/null <"$exit_file"
[[ $stream == stderr && -n $found && $found == "$output" ]] && found=$exit_file$joined
[[ $found == /dev/* && ! -f $found || $found == /dev/std* ]] && found=$exit_file.discarded
path=${found:-$path}
"""


@dataclass(frozen=True)
class Glimpse:
    excerpt: Excerpt | None = None  # None while there is no such file.
    continues: bool = False  # From the offset that was asked for.
    scheduler_log: str = ""
    is_joined: bool = False
    has_news: bool = False  # It has started or ended, and the next poll will say so.


def source_of(job: Job, task: Task | None, stream: str) -> Source:
    index = task.index if task else None
    if not job.has_wrapper:
        path = job.stdout if stream == "stdout" else job.stderr
        is_joined = stream == "stderr" and path and path == job.stdout
        return Source(
            RemotePath(str(path).replace(TASK, str(index))) if path and not is_joined else NOWHERE[bool(is_joined)]
        )
    name = ".".join(str(part) for part in (STREAMS[stream], job.scheduler_id, index) if part is not None)
    exit_file = job.control_folder / exit_files.file_name(index)
    return Source(job.directory / name, assignments(stream=stream, exit_file=exit_file, joined=JOINED) + LOCATE)


def follow(job: Job, task: Task | None, stream: str, offset: int | None) -> Glimpse:
    """What follows `offset`, or else the end of the file. If the exit file has news, the next poll comes sooner."""
    if not job.scheduler_id:
        return Glimpse()
    run, index, source = task or job, task.index if task else None, source_of(job, task, stream)
    reads_notes = run.is_active and job.has_wrapper
    with access.connect(job.registration) as connection:
        notes, content, logged = connection.run_all(
            [
                exit_files.glance_command(job.control_folder, index) if reads_notes else ":",
                source.command(Span(offset or -WINDOW, WINDOW)),
                _log_command(job) if stream == "stderr" and not offset else ":",
            ],
            timeout=SECONDS_TO_ANSWER,
        )
    file = (exit_files.parse(notes)[1] or {}).get(index)
    noted_at = file and (file.ended_at or (file.started_at if run.state != State.RUNNING else None))
    has_news = bool(noted_at and timezone.now() - noted_at < NEWS_FOR)
    if has_news:
        wakeups.hurry_poll(job.registration, unless_down=True)
    try:
        excerpt = Excerpt.parse(content, source)
    except FileProblem as problem:
        if problem.code != "not_found":
            raise
        return Glimpse(scheduler_log=logged.text, is_joined=f"{JOINED}'" in problem.said, has_news=has_news)
    if offset and not 0 <= excerpt.part.size - offset <= WINDOW:  # It has shrunk, or grows faster than anyone reads.
        return follow(job, task, stream, None)
    return Glimpse(excerpt, bool(offset), logged.text, has_news=has_news)


def last_errors_command(job: Job, task: Task | None) -> str:
    """The end of the error file, or of the output if it has none, then what the scheduler has logged."""
    errors, both = (
        source_of(job, task, name).command(Span(-MAX_LOG_BYTES, MAX_LOG_BYTES)) for name in ("stderr", "stdout")
    )
    return f"({errors}) || ({both}) || printf '\\0'; {':' if task else _log_command(job)}"


def last_errors(reply: Reply) -> str:
    return printable(reply.stdout.partition(b"\0")[2])


def _log_command(job: Job) -> str:
    if not job.has_wrapper:
        return ":"
    return f"cat {quote(job.control_folder)}/log* 2>/dev/null | {command('tail', '-c', MAX_LOG_BYTES)}"
