"""What squeue knows of a job that was submitted from a shell."""

import re
from collections.abc import Callable, Mapping, Sequence

from clusters.schedulers.insight import TASK, Description
from clusters.schedulers.slurm.status import PLAIN, parse_moment
from clusters.schedulers.slurm.values import parse_count, parse_memory, parse_time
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
PLACEHOLDER = re.compile(r"%(?:%|([0-9]{0,9})([A-Za-z]))")
MAX_PADDING = 10
NO_TASK = "4294967294"


def describe_commands(login: str, jobs: Sequence[JobRef]) -> list[str]:
    ids = ",".join(job.job_id for job in jobs if job.job_id)
    columns = f":{BETWEEN},".join(FIELDS) + f":{END}"
    ask = command("timeout", 20, "squeue", "-h", "-a", "-t", "all", "-u", login, "-j", ids, "-O", columns)
    return [PLAIN + ask] if ids else []


def parse_descriptions(replies: Sequence[Reply]) -> list[Description]:
    rows = [row.split(BETWEEN) for reply in replies for row in decode(reply.stdout).split(f"{END}\n")[:-1]]
    jobs = [dict(zip(FIELDS, row, strict=True)) for row in rows if len(row) == len(FIELDS)]
    one_task_each = {job["ArrayJobID"]: job for job in jobs if re.fullmatch("[0-9]+", job["ArrayJobID"])}
    return [_description(job) for job in one_task_each.values()]


def _description(job: Mapping[str, str]) -> Description:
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
        cpus=_number(parse_count, job["NumCPUs"]),
        gpus=_number(parse_count, resources.get("gres/gpu", "")),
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
    if "\\" in pattern:  # It turns the placeholders off.
        return directory / re.sub(r"\\(.?)", r"\1", pattern, flags=re.DOTALL)
    numbers = {"A": job["ArrayJobID"], "n": "0", "t": "0"}
    words = {"s": "batch", "u": job["UserName"], "x": job["Name"]}
    if not is_array:
        numbers |= {"a": NO_TASK, "j": job["JobID"], "J": job["JobID"]}
        words |= {} if job["BatchHost"] in UNSET else {"N": job["BatchHost"]}

    def value(found: re.Match[str]) -> str:
        width, letter = min(int(found[1] or 0), MAX_PADDING), found[2]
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
