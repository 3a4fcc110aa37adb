"""What `qstat -j` knows of a job that was submitted from a shell."""

import html
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime

from clusters.schedulers.gridengine.listing import elements
from clusters.schedulers.gridengine.paths import PLACEHOLDER
from clusters.schedulers.gridengine.site import Site
from clusters.schedulers.gridengine.status import PLAIN
from clusters.schedulers.gridengine.values import MEBIBYTE, parse_count, whole
from clusters.schedulers.reports import TASK, Description
from clusters.schedulers.status import JobRef
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, command, decode, printable

# Prints `<id> stdout` or `<id> stderr` where -o or -e names a folder, which only the file system can tell.
FIND_FOLDERS = r"""grep -aE '^(job_number|cwd|std(out|err)_path_list):' | while read -r key value; do
    case $key in
        job_number:) id=$value folder=$HOME ;;
        cwd:) folder=$value ;;
        *)  path=${value##*:}; path=${path/#\~/"$HOME"}; path=${path//'$HOME'/"$HOME"}; path=${path//'$USER'/"$USER"}
            [[ $path == /* ]] || path=$folder/$path
            [[ ! -d $path ]] || echo "$id ${key%%_*}" ;;
    esac
done"""
ARRAY_FLAG = 0x80  # In JB_type.


def describe_commands(login: str, jobs: Sequence[JobRef]) -> list[str]:
    ids = ",".join(job.job_id for job in jobs if job.job_id)
    # The messages have a line for each job and node.
    details = f"{command('timeout', 20, 'qstat', '-xml', '-j', ids)} | sed '/<messages>/,$d'"
    return [PLAIN + details, f"{PLAIN}{command('timeout', 20, 'qstat', '-j', ids)} | {FIND_FOLDERS}"] if ids else []


def parse_descriptions(replies: Sequence[Reply], site: Site) -> list[Description]:
    if not replies:
        return []
    parts = re.split("<JB_job_number>([0-9]+)<", decode(replies[0].stdout).rpartition("</djob_info>")[0])
    folders = replies[-1].text.split("\n")
    return [_description(job_id, job, folders, site) for job_id, job in zip(parts[1::2], parts[2::2], strict=True)]


def _description(job_id: str, job: str, folders: Collection[str], site: Site) -> Description:
    home = _pairs(job, "VA_variable", "VA_value").get("__SGE_PREFIX__O_HOME", "")
    start = _text(job, "JB_cwd") or home
    directory = RemotePath(start) if start.startswith("/") else None
    asked = _pairs(_inside(job, "JB_hard_resource_list"), "CE_name", "CE_stringval")
    slots = whole(_amount(_text(_inside(job, "JB_pe_range"), "RN_min"))) or 1
    nodes = site.nodes_of(_text(job, "JB_pe"), slots)
    sharing = 1 if site.memory_per != "slot" else slots / nodes if nodes else 0
    gpu_shares = {"slot": slots, "node": nodes or 1}.get(site.gpus_per, 1)  # At least one node's.
    submitted = whole(_amount(_text(job, "JB_submission_time")))
    stdout, stderr = (
        _output(job_id, job, stream, home, directory, is_folder=f"{job_id} {stream}" in folders)
        for stream in ("stdout", "stderr")
    )
    return Description(
        job_id,
        printable(_text(job, "JB_job_name")),
        queue=printable(_text(_inside(job, "JB_hard_queue_list"), "QR_name").partition("@")[0]),
        account=printable(re.sub("^sge$", "", _text(job, "JB_account"))),  # The label of a job that gave none.
        cpus=slots,
        gpus=whole(_amount(asked.get(site.gpu_resource, "")) * gpu_shares),
        memory_mb=whole(_amount(asked.get(site.memory_resource, "")) * sharing / MEBIBYTE),
        walltime_seconds=whole(_amount(asked.get("h_rt", ""))),
        submitted_at=datetime.fromtimestamp(submitted, UTC) if submitted else None,
        directory=directory,
        stdout=stdout,
        stderr=stdout if _text(job, "JB_merge_stderr") == "true" else stderr,
    )


def _output(
    job_id: str, job: str, stream: str, home: str, directory: RemotePath | None, *, is_folder: bool
) -> RemotePath | None:
    paths = _inside(job, f"JB_{stream}_path_list")
    if not directory or not _text(job, "JB_exec_file") or _text(paths, "PN_host"):  # qrsh has a terminal instead.
        return None
    is_array = (whole(_amount(_text(job, "JB_type"))) or 0) & ARRAY_FLAG
    name, pattern = _text(job, "JB_job_name"), re.sub("^~(?=/|$)", "$HOME", _text(paths, "PN_path"))
    values = {"$HOME": home, "$USER": _text(job, "JB_owner"), "$JOB_ID": job_id, "$JOB_NAME": name}
    values |= {"$TASK_ID": TASK if is_array else "0", "$$": "$"}
    if "$HOSTNAME" in pattern or pattern.startswith("~"):
        return None
    path = directory / PLACEHOLDER.sub(lambda found: values[found[0]], pattern)
    if is_folder or not pattern or pattern.endswith("/"):
        letter = "o" if stream == "stdout" else "e"
        return path / (f"{name}.{letter}{job_id}" + (f".{TASK}" if is_array else ""))
    return path


def _inside(text: str, tag: str) -> str:
    return next(elements(text, tag), "")


def _text(text: str, tag: str) -> str:
    """Not stripped: a folder's name may end with a space. Son of Grid Engine misspells `&lt;`."""
    return html.unescape(_inside(text, tag).replace("%lt;", "&lt;"))


def _pairs(text: str, key: str, value: str) -> Mapping[str, str]:
    return {part.partition("<")[0]: _text(part, value) for part in text.split(f"<{key}>")[1:]}


def _amount(text: str) -> float:
    try:
        return parse_count(text)
    except ValueError:
        return 0
