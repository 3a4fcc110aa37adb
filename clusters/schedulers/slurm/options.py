"""The options of sbatch, from release 20.02 to 26.05."""

from difflib import get_close_matches

SHORT = {
    "A": "account", "a": "array", "B": "extra-node-info", "b": "begin", "C": "constraint", "c": "cpus-per-task",
    "D": "chdir", "d": "dependency", "e": "error", "F": "nodefile", "G": "gpus", "H": "hold", "h": "help",
    "i": "input", "J": "job-name", "k": "no-kill", "L": "licenses", "M": "clusters", "m": "distribution",
    "N": "nodes", "n": "ntasks", "O": "overcommit", "o": "output", "p": "partition", "Q": "quiet", "q": "qos",
    "S": "core-spec", "s": "oversubscribe", "t": "time", "V": "version", "v": "verbose", "W": "wait",
    "w": "nodelist", "x": "exclude",
}  # fmt: skip

WITH_VALUE = {
    "account", "acctg-freq", "array", "batch", "bb", "bbf", "begin", "chdir", "cluster", "cluster-constraint",
    "clusters", "comment", "constraint", "container", "container-id", "context", "core-spec", "cores-per-socket",
    "cpu-freq", "cpus-per-gpu", "cpus-per-task", "deadline", "delay-boot", "dependency", "distribution", "error",
    "exclude", "export", "export-file", "extra", "extra-node-info", "gid", "gpu-bind", "gpu-freq", "gpus",
    "gpus-per-node", "gpus-per-socket", "gpus-per-task", "gres", "gres-flags", "hint", "input", "job-name",
    "kill-on-invalid-dep", "licenses", "mail-type", "mail-user", "mcs-label", "mem", "mem-bind", "mem-per-cpu",
    "mem-per-gpu", "mincpus", "network", "nodefile", "nodelist", "nodes", "ntasks", "ntasks-per-core",
    "ntasks-per-gpu", "ntasks-per-node", "ntasks-per-socket", "ntasks-per-tres", "open-mode", "output", "partition",
    "power", "prefer", "priority", "profile", "qos", "reservation", "resources", "segment", "signal",
    "sockets-per-node", "switches", "tasks-per-node", "thread-spec", "threads-per-core", "time", "time-min", "tmp",
    "tres-bind", "tres-per-task", "uid", "wait-all-nodes", "wckey", "wrap",
}  # fmt: skip

# These take a value only after an equals sign.
MAY_HAVE_VALUE = {"exclusive", "get-user-env", "nice", "no-kill", "oom-kill-step", "propagate", "requeue", "resv-ports"}

WITHOUT_VALUE = {
    "consolidate-segments", "contiguous", "help", "hold", "ignore-pbs", "no-requeue", "overcommit", "oversubscribe",
    "parsable", "quiet", "reboot", "spread-job", "spread-segments", "stepmgr", "test-only", "usage", "use-min-nodes",
    "verbose", "version", "wait",
}  # fmt: skip

NEXT_PART = "hetjob"
BURST_BUFFER = "#"  # A whole line, which the controller reads from the script itself.

LONG = WITH_VALUE | MAY_HAVE_VALUE | WITHOUT_VALUE
ALIASES = {"tasks-per-node": "ntasks-per-node", "cluster": "clusters"}

# What people write when they guess, or come from another scheduler.
MISTAKEN = {
    "walltime": "time", "wall-time": "time", "runtime": "time", "queue": "partition", "name": "job-name",
    "memory": "mem", "cores": "cpus-per-task", "ncpus": "cpus-per-task", "ppn": "ntasks-per-node",
    "cpus": "cpus-per-task", "cpu": "cpus-per-task", "gpu": "gpus", "node": "nodes", "tasks": "ntasks",
    "project": "account", "workdir": "chdir", "email": "mail-user", "share": "oversubscribe", "l": "time",
}  # fmt: skip

EXAMPLES = {
    "dependency": "afterok:12345", "open-mode": "append",
    "array": "1-10", "cpus-per-gpu": "4", "cpus-per-task": "4", "gpus": "1", "gpus-per-node": "1",
    "gpus-per-task": "1", "gres": "gpu:1", "job-name": "my_job", "mail-type": "END,FAIL", "mem": "4G",
    "mem-per-cpu": "2G", "mem-per-gpu": "8G", "nodes": "1", "ntasks": "4", "ntasks-per-gpu": "1",
    "ntasks-per-node": "4", "time": "02:30:00",
}  # fmt: skip


def example(name: str) -> str:
    return f"--{name}={EXAMPLES.get(name, '...')}" if name in WITH_VALUE else f"--{name}"


def slip_for(option: str) -> str:
    """The option that this is a well-known mistake for, if any."""
    name = _plain(option)
    return name if name in LONG else MISTAKEN.get(name, "")


def nearest(option: str, likeness: float) -> str:
    return "".join(get_close_matches(_plain(option), sorted(LONG), 1, likeness))


def _plain(option: str) -> str:
    return option.lstrip("-").lower().replace("_", "-")
