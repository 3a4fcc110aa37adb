"""What oarstat knows of a job that was submitted from a shell."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from clusters.schedulers.oar import queries
from clusters.schedulers.oar.queries import Entry, bytes_of, number_of, text_of, time_of
from clusters.schedulers.oar.resources import Resources
from clusters.schedulers.oar.site import Site
from clusters.schedulers.reports import Description
from clusters.schedulers.status import JobRef, NoAnswer
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, command


def describe_commands(login: str, jobs: Sequence[JobRef]) -> list[str]:
    """The first and last task of each. Together they tell whether the tasks share their output files."""
    ids = queries.numbers(job.job_id for job in jobs)
    tasks = f"FROM jobs WHERE job_user = {queries.literal(login)} AND array_id IN ({ids}) GROUP BY array_id"
    ends = f"job_id IN (SELECT MIN(job_id) {tasks} UNION SELECT MAX(job_id) {tasks})"
    return [command("oarstat", "-J", "-f", "--sql", ends)] if jobs else []


def parse_descriptions(replies: Sequence[Reply], site: Site) -> list[Description]:
    jobs = defaultdict(list)
    for reply in replies:
        with suppress(NoAnswer):
            for entry in queries.entries(reply).values():
                if array_id := number_of(entry, "array_id"):
                    jobs[array_id].append(entry)
    return [_description(str(job_id), jobs[job_id], site) for job_id in sorted(jobs)]


def _description(job_id: str, entries: Sequence[Entry], site: Site) -> Description:
    last = max(entries, key=lambda entry: number_of(entry, "Job_Id") or 0)
    tasks = entries if (number_of(last, "array_index") or 1) > 1 else [last]  # Else a copy that OAR has resubmitted.
    directory = RemotePath.from_bytes(bytes_of(last, "launchingDirectory"))
    asked = Resources()
    if first_choice := re.match('-l "(.*?,walltime=[0-9:]+)"', text_of(last, "wanted_resources")):
        with suppress(ValueError):
            asked = Resources.parse(first_choice[1])
    return Description(
        job_id,
        text_of(last, "name") or text_of(last, "command").partition(" ")[0].rpartition("/")[2],
        queue=text_of(last, "queue"),
        account=re.sub("^default$", "", text_of(last, "project")),
        cpus=asked.total(site.core_names) or None,
        gpus=asked.total(site.gpu_names) or None,
        walltime_seconds=asked.walltime_seconds,
        submitted_at=time_of(last, "submissionTime"),
        directory=directory if directory.is_absolute() else None,
        stdout=_output(tasks, "stdout_file", directory),
        stderr=_output(tasks, "stderr_file", directory),
    )


def _output(tasks: Sequence[Entry], key: str, directory: RemotePath) -> RemotePath | None:
    """By default each task's file is named for its own id, which is not its number."""
    name, *others = {bytes_of(task, key) for task in tasks}
    if others or not name or text_of(tasks[0], "jobType") == "INTERACTIVE" or not directory.is_absolute():
        return None
    return directory / RemotePath.from_bytes(name)
