from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from clusters.schedulers.status import JobRef
from clusters.transport.shell import assignments, command, quote
from filebrowser.browse.reading import Source
from jobs.kinds.base import JOINED, NO_FILE, Kind
from jobs.remote import exit_files, measurements
from jobs.remote.results import Place
from jobs.states import State

if TYPE_CHECKING:
    from jobs.models import Job

PREFIXES = {"stdout": "o", "stderr": "e"}
TASKS_MEASURED = 200

# The wrapper has noted the real paths. What was joined to the output, or sent to /dev/null, has no file.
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


class Batch(Kind):
    """A script, which a worker stages and submits inside a wrapper."""

    code, form_route, first_state = "batch", "submit-to", State.STAGING
    is_sent_by_a_worker = has_wrapper = is_read_unasked = can_go_on = True
    tabs: tuple[str, ...] = ("stdout", "stderr", "results", "files", "script", "usage", "details")

    def is_untouched(self, job: Job) -> bool:
        return job.state == State.STAGING

    def mark(self, ref: JobRef) -> str:
        return ref.mark

    def exit_files_command(self, job: Job, indices: Iterable[int | None]) -> str:
        return exit_files.read_command(job.control_folder, job.attempt_number, indices)

    def output(self, job: Job, index: int | None, stream: str) -> Source:
        name = ".".join(str(part) for part in (PREFIXES[stream], job.scheduler_id, index) if part is not None)
        exit_file = job.control_folder / exit_files.file_name(index)
        return Source(job.directory / name, assignments(stream=stream, exit_file=exit_file, joined=JOINED) + LOCATE)

    def place(self, job: Job) -> Place | None:
        return Place(NO_FILE, NO_FILE, job.directory, job.control_folder, job.attempt_number)

    def measurements_command(self, job: Job) -> str:
        started = job.tasks.exclude(started_at=None).values_list("index", flat=True)
        return measurements.read_command(job.control_folder, started[:TASKS_MEASURED] if job.is_array else [None])

    def scheduler_log_command(self, job: Job, max_bytes: int) -> str:
        return f"cat {quote(job.control_folder)}/log* 2>/dev/null | {command('tail', '-c', max_bytes)}"
