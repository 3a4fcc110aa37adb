"""What qstat knows of a job that was submitted from a shell."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from clusters.schedulers.pbs import carets
from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.pbs.listing import Attributes
from clusters.schedulers.pbs.outputs import HOST, VARIABLE
from clusters.schedulers.pbs.records import JOB_ID, parse_moment
from clusters.schedulers.pbs.resources import request_of, validate
from clusters.schedulers.pbs.status import PLAIN, full_id
from clusters.schedulers.reports import TASK, Description
from clusters.schedulers.request import Request
from clusters.schedulers.script import Option
from clusters.schedulers.status import JobRef
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, command, decode, printable, quote

# Asked for an array, Torque prints other jobs too.
KEEP_JOBS = """
BEGIN { split(ids, list, ","); for (n in list) wanted[list[n]] }
/^Job Id: / { id = $3; sub(/[^0-9].*/, "", id); keep = id in wanted }
keep"""


def describe_commands(jobs: Sequence[JobRef], dialect: Dialect) -> list[str]:
    known = [job for job in jobs if job.job_id]
    ask = command("timeout", 20, "qstat", "-f", *(full_id(job.job_id, job.is_array) for job in known))
    ids = ",".join(job.job_id or "" for job in known)
    filters = [f"awk -v ids={quote(ids)} {quote(KEEP_JOBS)}", *([] if dialect is TORQUE else [carets.REAL_FOLDERS])]
    return [f"{PLAIN}{ask} | {each}" for each in filters] if known else []


def parse_descriptions(replies: Sequence[Reply], dialect: Dialect) -> list[Description]:
    real_folders = {folder for reply in replies for folder in reply.stdout.split(b"\0")[:-1]}
    jobs = {name: job for reply in replies for name, job in _jobs(reply.stdout, dialect, real_folders)}
    return [
        _description(found, job, dialect)
        for name, job in jobs.items()
        if (found := JOB_ID.fullmatch(name)) and not found[3] and "job_name" in job
    ]


def _jobs(output: bytes, dialect: Dialect, real_folders: Collection[bytes]) -> Iterator[tuple[str, Attributes]]:
    """Unlike `listing.blocks`, this keeps a path whole, with its bytes and its line breaks."""
    data = output.rpartition(b"\n\n")[0].replace(b"\n\t", b"")
    for block in re.split(rb"(?:\A|\n\n)Job Id: ", data)[1:]:
        text = decode(block if dialect is TORQUE else carets.restore(block, real_folders))
        name, *pairs = re.split(r"\n {4}([\w.]+) = ", text)
        yield name.strip(), {key.lower(): value for key, value in zip(pairs[-2::-2], pairs[::-2], strict=True)}


def _description(name: re.Match[str], job: Attributes, dialect: Dialect) -> Description:
    variables = {
        key: re.sub(r"\\(.)", r"\1", value)
        for key, value in re.findall(r"(?s)(\w+)=(.*?)(?:(?<!\\),(?=\w+=)|\Z)", job.get("variable_list", ""))
    }
    folder = job.get("init_work_dir") or variables.get("PBS_O_WORKDIR", "")
    request = _request(job, dialect)
    stdout, stderr = (_output(name, job, stream, variables, dialect) for stream in "oe")
    joined = job.get("join_path")
    return Description(
        name[1],
        printable(job["job_name"]),
        queue=printable(job.get("queue", "")),
        account=printable(job.get("account_name", "")),
        cpus=request.cpus,
        gpus=request.gpus or _generic_gpus(job),
        memory_mb=request.memory_mb,
        walltime_seconds=request.walltime_seconds,
        submitted_at=parse_moment(job.get("ctime")),
        directory=RemotePath(folder) if folder.startswith("/") else None,
        stdout=stderr if joined == "eo" else stdout,
        stderr=stdout if joined == "oe" else stderr,
    )


def _request(job: Attributes, dialect: Dialect) -> Request:
    """A resource that cannot be read, such as a select with a site's odd value, does not spoil the others."""
    values = {"-L": " ".join(_tasks(job))}
    for key, value in job.items():
        if key.startswith("resource_list."):
            resource = key.partition(".")[2]
            name = f"-l {dialect.gpu_resource if resource == dialect.gpu_resource.lower() else resource}"
            with suppress(ValueError):
                validate(name, value.strip(), dialect)
                values[name] = value.strip()
    with suppress(ValueError):
        return request_of({name: Option(name, value, 0) for name, value in values.items()}, dialect)
    return Request()


def _tasks(job: Attributes) -> Iterator[str]:
    """Torque's -L options, from the attributes that it makes of them."""
    for key, count in job.items():
        if found := re.fullmatch(r"req_information\.task_count\.([0-9]+)", key):
            amounts = {name: job.get(f"req_information.{name}.{found[1]}") for name in ("lprocs", "gpus")}
            yield f"tasks={count}" + "".join(f":{name}={amount}" for name, amount in amounts.items() if amount)


def _generic_gpus(job: Attributes) -> int | None:
    """Torque keeps `-l gpus=2` as a generic resource, for Moab."""
    found = re.search(r"\bgpus:([0-9]{1,9})", job.get("resource_list.gres", ""))
    return int(found[1]) or None if found else None


def _output(
    name: re.Match[str], job: Attributes, stream: str, variables: Mapping[str, str], dialect: Dialect
) -> RemotePath | None:
    if "interactive" in job:
        return None
    path = HOST.sub("", job.get("output_path" if stream == "o" else "error_path", ""))
    is_array, kept = bool(name[2]), job.get("keep_files", "")
    own_id = name[0].replace("[]", f"[{TASK}]")
    if stream in kept and "d" not in kept:  # It stays in the home folder, whatever -o says.
        path = f"{variables.get('PBS_O_HOME', '')}/{job['job_name']}.{stream}{name[1]}"
        if is_array:  # Each version names these in its own way.
            return None
    elif dialect is TORQUE:
        values = {"PBS_JOBID": own_id, "HOME": variables.get("PBS_O_HOME", "")} | dict(variables)
        values["PBS_JOBNAME"] = job["job_name"] + (f"-{TASK}" if is_array else "")
        values["USER"] = job.get("job_owner", "").partition("@")[0]
        try:
            path = VARIABLE.sub(lambda found: values[found[1] or found[2]], path)
        except KeyError:
            return None
        if "${" in path:  # It has an operator, which only a shell can work out.
            return None
        path += f"-{TASK}" if is_array and path != "/dev/null" else ""
    else:
        path = path.replace(carets.INDEX, TASK) if is_array else path
        path += own_id + {"o": ".OU", "e": ".ER"}[stream] if path.endswith("/") else ""
    return RemotePath(path) if path.startswith("/") else None
