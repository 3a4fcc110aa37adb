"""What squeue knows of a job that was submitted from a shell."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from clusters.schedulers.reports import TASK, Description
from clusters.schedulers.slurm.file_names import NO_TASK, PLACEHOLDER, padding, unescaped
from clusters.schedulers.slurm.spellings import with_colons
from clusters.schedulers.slurm.status import CLUSTER_HEADING, PLAIN, parse_moment
from clusters.schedulers.slurm.values import parse_count, parse_gres, parse_memory, parse_time
from clusters.schedulers.status import JobRef
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, command, decode, printable

FIELDS = (
    "JobID", "ArrayJobID", "ArrayTaskID", "Partition", "Account", "NumCPUs", "NumNodes", "tres-alloc", "TimeLimit",
    "SubmitTime", "BatchFlag", "BatchHost", "UserName", "Name", "WorkDir", "STDOUT", "STDERR",
)  # fmt: skip
# Names and paths are printed raw, bars and line breaks included.
BETWEEN, END = "\x1f", "\x1e"
UNSET = ("", "(null)", "N/A", "n/a")
# tres-alloc has the GPUs only where accounting tracks them.
GPU_FIELDS = (
    "ArrayJobID",
    "HetJobID",
    "NumCPUs",
    "NumNodes",
    "NumTasks",
    "tres-per-job",
    "tres-per-node",
    "tres-per-task",
)


def describe_commands(login: str, jobs: Sequence[JobRef]) -> list[str]:
    ids = ",".join(job.job_id for job in jobs if job.job_id)
    ask = ("timeout", 20, "squeue", "-h", "-a", "-t", "all", "-u", login, "-j", ids, "-O")
    return [PLAIN + command(*ask, f":{BETWEEN},".join(fields) + f":{END}") for fields in (FIELDS, GPU_FIELDS) if ids]


def parse_descriptions(replies: Sequence[Reply]) -> list[Description]:
    texts = [CLUSTER_HEADING.sub("", decode(reply.stdout)) for reply in replies]
    rows = [row.split(BETWEEN) for text in texts for row in text.split(f"{END}\n")[:-1]]
    parts = defaultdict(list)
    for job_id, part in _one_task_each(rows, GPU_FIELDS).items():
        parts[part["HetJobID"] if part["HetJobID"].isdecimal() else job_id].append(part)
    return [_description(job, parts[job_id]) for job_id, job in _one_task_each(rows, FIELDS).items()]


def _one_task_each(rows: Sequence[Sequence[str]], fields: Sequence[str]) -> dict[str, dict[str, str]]:
    jobs = (dict(zip(fields, row, strict=True)) for row in rows if len(row) == len(fields))
    return {job["ArrayJobID"]: job for job in jobs if re.fullmatch("[0-9]+", job["ArrayJobID"])}


def _gpus(part: Mapping[str, str]) -> int:
    times = {"job": "1", "node": part["NumNodes"].split("-")[0], "task": part["NumTasks"]}
    return max(
        (_number(parse_gres, with_colons(part[f"tres-per-{unit}"])) or 0) * (_number(parse_count, count) or 1)
        for unit, count in times.items()
    )


def _description(job: Mapping[str, str], parts: Sequence[Mapping[str, str]]) -> Description:
    resources = dict(re.findall("([^,=]+)=([^,]+)", job["tres-alloc"]))
    memory, nodes = _number(_megabytes, resources.get("mem", "")), _number(parse_count, job["NumNodes"].split("-")[0])
    directory = RemotePath(job["WorkDir"]) if job["WorkDir"].startswith("/") else None
    stderr = job["STDOUT"] if job["STDERR"] in UNSET else job["STDERR"]
    has_files = job["BatchFlag"] != "0"  # srun and salloc write to their terminal.
    return Description(
        job["ArrayJobID"],
        printable(job["Name"]),
        queue=printable(job["Partition"]),
        account="" if job["Account"] in UNSET else printable(job["Account"]),
        cpus=sum(_number(parse_count, part["NumCPUs"]) or 0 for part in parts or [job]) or None,
        gpus=max(sum(map(_gpus, parts)), _number(parse_count, resources.get("gres/gpu", "")) or 0) or None,
        memory_mb=memory // nodes if memory and nodes else None,
        walltime_seconds=_number(parse_time, job["TimeLimit"]),
        submitted_at=parse_moment(job["SubmitTime"]),
        directory=directory,
        stdout=_output(job["STDOUT"], job, directory) if directory and has_files else None,
        stderr=_output(stderr, job, directory) if directory and has_files else None,
    )


def _output(pattern: str, job: Mapping[str, str], directory: RemotePath) -> RemotePath | None:
    is_array = job["ArrayTaskID"] not in UNSET
    # For the default, some versions print a plain job's name even for an array.
    if pattern in (*UNSET, f"{job['WorkDir']}/slurm-{job['JobID']}.out"):
        pattern = "slurm-%A_%a.out" if is_array else "slurm-%j.out"
    if "\\" in pattern:
        return directory / unescaped(pattern)
    numbers = {"A": job["ArrayJobID"], "n": "0", "t": "0"}
    words = {"s": "batch", "u": job["UserName"], "x": job["Name"]}
    if not is_array:
        numbers |= {"a": NO_TASK, "j": job["JobID"], "J": job["JobID"]}
        words |= {} if job["BatchHost"] in UNSET else {"N": job["BatchHost"]}

    def value(found: re.Match[str]) -> str:
        width, letter = padding(found), found[2]
        if letter in numbers:
            return numbers[letter].zfill(width)
        return TASK if letter == "a" and width <= 1 else words[letter] if letter else "%"

    try:
        return directory / PLACEHOLDER.sub(value, pattern)
    except KeyError:  # Such as each task's own id, or the node of a job that has none yet.
        return None


def _megabytes(text: str) -> int:
    """Totals may have a fraction, as in `62.50G`."""
    return round(float(text[:-1]) * parse_memory(f"1{text[-1]}")) if "." in text else parse_memory(text)


def _number(parse: Callable[[str], int | None], text: str) -> int | None:
    try:
        return parse(text)
    except (ValueError, OverflowError):
        return None
