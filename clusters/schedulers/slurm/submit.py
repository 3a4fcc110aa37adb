"""sbatch and salloc. Everything goes as flags, which need no second layer of quoting and outrank SBATCH_*."""

import re
from collections.abc import Mapping

from clusters.schedulers.findings import Finding, gettext_noop, refuse
from clusters.schedulers.request import Request
from clusters.schedulers.script import Reading
from clusters.schedulers.slurm.meaning import SOURCES
from clusters.schedulers.slurm.values import format_time, is_gpu, parse_gpus
from clusters.schedulers.submission import Accepted, JobSpec, Refused, Unsure
from clusters.transport.shell import Reply, command

MESSAGES = {
    "slurm_more_nodes_than_ranks": gettext_noop(
        "%(nodes)s nodes need at least one process each, and this job has %(ranks)s. Ask for more CPUs or fewer nodes."
    ),
}

Flags = dict[str, str | int | None]

UNSET = "unset SBATCH_WAIT SBATCH_CLUSTERS SLURM_CLUSTERS; "
SBATCH_ONLY = (
    "batch", "error", "export", "export-file", "get-user-env", "ignore-pbs", "input", "no-requeue", "open-mode",
    "output", "propagate", "requeue",
)  # fmt: skip
# As variables, which versions before 20.11 ignore; they would refuse the flags.
SHELL_STEP = "env SLURM_OVERLAP=1 SLURM_WHOLE=1 srun --pty -N1 -n1 --preserve-env --mpi=none env -u SLURM_WHOLE"
REFUSAL = re.compile(r"^sbatch: (error: |fatal: |unrecognized option|invalid option|option )|not found", re.MULTILINE)
# The controller may have taken the job although sbatch failed, or may take it later.
PASSING_TROUBLE = re.compile(
    r"Unable to contact|timed out|Zero Bytes|Connection re|connect failure|Communication|Transport endpoint|"
    r"temporarily|try again|standby|Unexpected (missing socket|message)|authentication error|DNS SRV|Broken pipe",
    re.IGNORECASE,
)


def check(request: Request, overridden: frozenset[str], reading: Reading) -> list[Finding]:
    if "cpus" in overridden and request.nodes and request.ranks < request.nodes:
        return [refuse("slurm_more_nodes_than_ranks", field="nodes", nodes=request.nodes, ranks=request.ranks)]
    return []


def submit_command(spec: JobSpec) -> str:
    return f"{UNSET}{command('sbatch', *flag_words(spec), spec.wrapper)}"


def flag_words(spec: JobSpec) -> list[str]:
    flags: Flags = {option.name: option.value for option in spec.reading.options}
    flags = _with_request(flags, spec.request, spec.overridden)
    flags |= _dependencies(flags, spec)
    if flags.get("input") and spec.reading.directory:  # Slurm opens it before the wrapper has gone there.
        flags["input"] = str(spec.directory / spec.reading.directory / str(flags["input"]))
    flags |= {"parsable": None, "chdir": str(spec.directory), "open-mode": "append", **_outputs(flags, spec)}
    return _words(flags)


def interactive_command(spec: JobSpec) -> str:
    """Under salloc, which always prints the id, and leaves the allocation free for the user's own srun."""
    given: Flags = {option.name: option.value for option in spec.reading.options if option.name not in SBATCH_ONLY}
    return f'{command("salloc", *_words(_with_request(given, spec.request, spec.overridden)))} {SHELL_STEP} "$SHELL" -l'


def _words(flags: Flags) -> list[str]:
    return [f"--{name}" if value is None else f"--{name}={value}" for name, value in flags.items()]


def parse_submit(reply: Reply) -> Accepted | Refused | Unsure:
    if found := re.findall(r"^(?:Submitted batch job )?([0-9]+)(?:;\S+)?\n", reply.text, re.MULTILINE):
        return Accepted(found[-1])
    if not reply.ok and REFUSAL.search(reply.error) and not PASSING_TROUBLE.search(reply.error):
        return Refused(reply.error)
    return Unsure(reply.error)


def _with_request(script: Flags, request: Request, overridden: frozenset[str]) -> Flags:
    wanted: Mapping[str, Flags] = {
        "name": {"job-name": request.name},
        "queue": {"partition": request.queue},
        "account": {"account": request.account},
        "nodes": {"nodes": request.nodes},
        "cpus": _cpus(request),
        "gpus": _gpus(script, request),
        "memory_mb": {"mem": f"{request.memory_mb}M"},
        "walltime_seconds": {"time": format_time(request.walltime_seconds or 0)},
        "array": {"array": str(request.array)},
        "hold": {"hold": None} if request.hold else {},
    }
    replaced = {name for field in overridden & wanted.keys() for name in SOURCES[field]}
    flags = {name: value for name, value in script.items() if name not in replaced}
    for field in sorted(overridden & wanted.keys()):
        flags |= wanted[field]
    return flags


def _cpus(request: Request) -> Flags:
    flags: Flags = {"ntasks": request.ranks, "cpus-per-task": request.cpus_per_task or 1}
    if request.nodes and request.nodes > 1 and request.ranks % request.nodes == 0:
        flags["ntasks-per-node"] = request.ranks // request.nodes
    return flags


def _gpus(script: Flags, request: Request) -> Flags:
    resources = str(script.get("gres", "")).split(",")
    gres = [resource for resource in resources if resource and not is_gpu(resource)]
    asked = [resource.partition("gpu:")[2] for resource in resources if is_gpu(resource)]
    asked += [str(script[name]) for name in SOURCES["gpus"] if name in script and name != "gres"]
    kind = next((f"{word}:" for text in asked for word in text.split(":")[:1] if word and not word.isdigit()), "")
    nodes = request.nodes or (1 if request.ranks == 1 else None)
    flags: Flags = {}
    if request.gpus and request.gpus == request.ranks * parse_gpus(str(script.get("gpus-per-task", 0))):
        flags["gpus-per-task"] = script["gpus-per-task"]  # It also binds each rank to its own GPUs.
    elif request.gpus and nodes and request.gpus % nodes == 0:
        gres.append(f"gpu:{kind}{request.gpus // nodes}")  # Works on every site; --gpus needs select/cons_tres.
    elif request.gpus:
        flags["gpus"] = f"{kind}{request.gpus}"
    return flags | ({"gres": ",".join(gres)} if gres else {})


def _dependencies(script: Flags, spec: JobSpec) -> Flags:
    ours = [f"{'afterok' if job.must_complete else 'afterany'}:{job.job_id}" for job in spec.dependencies]
    if not ours:
        return {}
    theirs = [str(script["dependency"])] if script.get("dependency") else []
    return {"dependency": ",".join(ours + theirs), "kill-on-invalid-dep": "yes"}


def _outputs(script: Flags, spec: JobSpec) -> Flags:
    """Slurm writes its own notices, such as the time limit, to the error file. So it is told the real one.

    It fails the job if that file's folder is missing, and only the wrapper creates folders.
    """
    if "\\" in str(spec.directory):  # A backslash turns Slurm's patterns off.
        return {"output": "/dev/null", "error": "/dev/null"}
    job_id = "%A.%a" if spec.request.array else "%j"
    stdout = str(script.get("output") or f"o.{job_id}")
    stderr = str(script.get("error") or script.get("output") or f"e.{job_id}")
    folder, log = (str(path).replace("%", "%%") for path in (spec.directory, spec.log))
    return {
        name: log if spec.reading.directory or re.search(r"[/\\]", pattern) else f"{folder}/{pattern}"
        for name, pattern in (("output", stdout), ("error", stderr))
    }
