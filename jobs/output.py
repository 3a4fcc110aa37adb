"""A job's output and error files, wherever its script has asked for them."""

from dataclasses import dataclass

from clusters import access
from clusters.transport.shell import Reply, printable
from filebrowser.browse.reading import Excerpt, Source, Span
from filebrowser.problems import FileProblem
from jobs.kinds.base import JOINED, NOTHING
from jobs.models import Job, Task

STREAMS = ("stdout", "stderr")
WINDOW = 256 * 1024
MAX_LOG_BYTES = 16 * 1024
SECONDS_TO_ANSWER = 10  # Each open page holds a web thread meanwhile, and asks again soon.


@dataclass(frozen=True)
class Glimpse:
    excerpt: Excerpt | None = None  # None while there is no such file.
    continues: bool = False  # From the offset that was asked for.
    scheduler_log: str = ""
    is_joined: bool = False


def source_of(job: Job, task: Task | None, stream: str) -> Source:
    return job.behaviour.output(job, task.index if task else None, stream)


def follow(job: Job, task: Task | None, stream: str, offset: int | None) -> Glimpse:
    """What follows `offset`, or else the end of the file."""
    if not job.scheduler_id:
        return Glimpse()
    source = source_of(job, task, stream)
    wants_log = stream == "stderr" and not offset
    with access.connect(job.registration) as connection:
        content, logged = connection.run_all(
            [
                source.command(Span(offset or -WINDOW, WINDOW)),
                job.behaviour.scheduler_log_command(job, MAX_LOG_BYTES) if wants_log else NOTHING,
            ],
            timeout=SECONDS_TO_ANSWER,
        )
    try:
        excerpt = Excerpt.parse(content, source)
    except FileProblem as problem:
        if problem.code != "not_found":
            raise
        return Glimpse(scheduler_log=logged.text, is_joined=f"{JOINED}'" in problem.said)
    if offset and not 0 <= excerpt.part.size - offset <= WINDOW:  # It has shrunk, or grows faster than anyone reads.
        return follow(job, task, stream, None)
    return Glimpse(excerpt, bool(offset), logged.text)


def last_errors_command(job: Job, task: Task | None) -> str:
    """The end of the error file, or of the output if it has none, then what the scheduler has logged."""
    errors, both = (
        source_of(job, task, name).command(Span(-MAX_LOG_BYTES, MAX_LOG_BYTES)) for name in ("stderr", "stdout")
    )
    log = NOTHING if task else job.behaviour.scheduler_log_command(job, MAX_LOG_BYTES)
    return f"({errors}) || ({both}) || printf '\\0'; {log}"


def last_errors(reply: Reply) -> str:
    return printable(reply.stdout.partition(b"\0")[2])
