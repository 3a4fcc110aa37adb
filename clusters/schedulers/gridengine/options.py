"""qsub's options and resources, each with a spelling that works."""

WITHOUT_VALUE = ("clear", "cwd", "h", "hard", "help", "notify", "soft", "terse", "V", "verify")
WITH_VALUE = {
    "@": "options.txt",
    "a": "12312300",
    "A": "research",
    "ac": "key=value",
    "ar": "12",
    "b": "n",
    "binding": "linear:1",
    "c": "n",
    "C": "PREFIX",
    "ckpt": "name",
    "dc": "key",
    "dl": "12312300",
    "e": "errors.txt",
    "hold_jid": "1234",
    "hold_jid_ad": "1234",
    "i": "input.txt",
    "j": "y",
    "js": "10",
    "jsv": "check.sh",
    "l": "h_rt=1:30:00",
    "m": "abe",
    "M": "you@example.org",
    "masterq": "all.q",
    "N": "my_job",
    "now": "n",
    "o": "output.txt",
    "p": "-10",
    "P": "project",
    "pe": "smp 4",
    "pty": "n",
    "q": "all.q",
    "r": "y",
    "R": "y",
    "S": "/bin/bash",
    "sc": "key=value",
    "shell": "y",
    "sync": "n",
    "t": "1-10",
    "tc": "2",
    "v": "NAME=value",
    "w": "e",
    "wd": "/path/to/folder",
}
# Of Altair Grid Engine and the Open Cluster Scheduler. What follows on the line is for some of the job's tasks only.
SCOPES = ("petask", "scope")
# Other schedulers' options, and what does their work here.
FOREIGN_OPTIONS = {
    "account": "A", "array": "t", "chdir": "wd", "cpus-per-task": "pe", "d": "wd", "error": "e", "J": "N",
    "job-name": "N", "mail-type": "m", "mail-user": "M", "n": "pe", "name": "N", "nodes": "pe", "ntasks": "pe",
    "output": "o", "partition": "q", "queue": "q", "time": "l", "W": "hold_jid",
}  # fmt: skip

TIME_RESOURCES = ("h_rt", "s_rt", "h_cpu", "s_cpu")
SIZE_RESOURCES = (
    "h_vmem", "s_vmem", "h_data", "s_data", "h_rss", "s_rss", "h_stack", "s_stack", "h_fsize", "s_fsize", "h_core",
    "s_core", "mem_free", "mem_total", "virtual_free",
)  # fmt: skip
SHORTCUTS = {"q": "qname", "h": "hostname", "a": "arch", "mf": "mem_free", "mt": "mem_total", "vf": "virtual_free"}
# Other schedulers' resources, and the field of a request that each stands for.
FOREIGN_RESOURCES = {
    "walltime": "walltime_seconds", "time": "walltime_seconds", "mem": "memory_mb", "pmem": "memory_mb",
    "vmem": "memory_mb", "nodes": "cpus", "ppn": "cpus", "select": "cpus", "ncpus": "cpus", "procs": "cpus",
}  # fmt: skip


def example(name: str) -> str:
    return f"-{name} {WITH_VALUE.get(name, '')}".strip()
