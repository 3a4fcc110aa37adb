"""What to tell an author to write instead."""

import re
from collections.abc import Mapping
from difflib import get_close_matches

from clusters.schedulers.pbs import respelling
from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.script import Option

EXAMPLES = {
    "-a": "-a 1830",
    "-A": "-A myproject",
    "-c": "-c n",
    "-e": "-e errors.txt",
    "-j": "-j oe",
    "-J": "-J 1-10",
    "-k": "-k oe",
    "-l": "-l walltime=01:30:00,mem=4gb",
    "-m": "-m abe",
    "-M": "-M me@example.org",
    "-N": "-N my_job",
    "-o": "-o output.txt",
    "-p": "-p 0",
    "-q": "-q batch",
    "-r": "-r y",
    "-R": "-R oe",
    "-S": "-S /bin/bash",
    "-t": "-t 1-10",
    "-v": "-v NAME=value",
    "-W": "-W umask=0022",
    "-W depend": "-W depend=afterok:1234",
    "-l place": "-l place=scatter",
    "-l min_walltime": "-l min_walltime=01:30:00",
    "-l max_walltime": "-l max_walltime=01:30:00",
    "-l nodes": "-l nodes=2:ppn=4",
    "-l select": "-l select=2:ncpus=4:mem=8gb",
    "-l walltime": "-l walltime=01:30:00",
    "-l cput": "-l cput=01:30:00",
}
# The long options of other schedulers.
LONG_OPTIONS = {
    "job-name": "-N",
    "name": "-N",
    "partition": "-q",
    "queue": "-q",
    "account": "-A",
    "output": "-o",
    "error": "-e",
    "mail-user": "-M",
    "mail-type": "-m",
}
MISTAKEN_RESOURCES = {"time": "walltime", "h_rt": "walltime", "memory": "mem", "h_vmem": "mem"}
SIZES = ("-l mem", "-l pmem", "-l vmem", "-l pvmem")


def example(name: str) -> str:
    return EXAMPLES.get(name) or (f"{name}=4gb" if name in SIZES else f"{name}=4" if " " in name else f"{name} VALUE")


def for_layout(dialect: Dialect, gpus: bool = False) -> str:
    statement = "-l nodes=1:ppn=4" if dialect is TORQUE else "-l select=1:ncpus=4"
    return f"{statement}:{dialect.gpu_resource}=1" if gpus else statement


def for_unknown_option(word: str, dialect: Dialect, following: str = "") -> str:
    name, _, value = word.lstrip("-").partition("=")
    value = value or ("" if following.startswith("-") else following)
    if name in ("t", "J", "array"):
        return for_bad_value(dialect.array_option, value, dialect)
    if name in ("time", "walltime", "mem"):
        return for_bad_value(f"-l {MISTAKEN_RESOURCES.get(name, name)}", value, dialect)
    if name in ("d", "w", "cwd", "chdir"):
        return "cd $PBS_O_WORKDIR"
    meant = LONG_OPTIONS.get(name, f"-{name.swapcase()}")
    if meant in ("-N", "-q", "-A", "-o", "-e", "-M") and re.fullmatch(r"[A-Za-z][\w.@-]*", value, re.ASCII):
        return f"{meant} {value}"
    if name in (*respelling.NODES, *respelling.CPUS, *respelling.GPUS) and value:
        return for_layout_resource(name, value, {}, dialect)
    return example(meant) if meant in EXAMPLES else for_layout(dialect)


def for_unknown_resource(name: str, value: str, options: Mapping[str, Option], dialect: Dialect) -> str:
    name = MISTAKEN_RESOURCES.get(name.lower(), name.lower())
    meant = get_close_matches(name, ("walltime", "mem", "pmem", "vmem", "cput"), 1, 0.7)
    if meant and name not in respelling.CPUS:
        return for_bad_value(f"-l {meant[0]}", value, dialect)
    meant = get_close_matches(name, (*respelling.NODES, *respelling.CPUS, *respelling.GPUS), 1, 0.7)
    return for_layout_resource(meant[0], value, options, dialect) if meant else for_layout(dialect, gpus="gpu" in name)


def for_layout_resource(name: str, value: str, options: Mapping[str, Option], dialect: Dialect) -> str:
    """For nodes, or for CPUs or GPUs that belong on each node of the script's own statement."""
    if name not in respelling.NODES:
        own = options.get("-l nodes") or options.get("-l select")
        cpus = options.get("-l ncpus")
        parts = (own.value or "1") if own else f"1:ncpus={cpus.value}" if cpus else "1"
        value = "+".join(f"{part}:{name}={value}" for part in parts.partition("#")[0].split("+"))
    return for_bad_value("-l nodes", value, dialect)


def for_bad_value(name: str, value: str, dialect: Dialect) -> str:
    if name in ("-l nodes", "-l select"):
        return respelling.statement(value, dialect) or for_layout(dialect, gpus="gpu" in value)
    if (name, value) == ("-c", "wd"):  # Grid Engine's -cwd.
        return for_unknown_option("-cwd", dialect)
    if name == dialect.array_option:
        indices = respelling.array(value, dialect)
        return f"{name} {indices}" if indices else example(name)
    meant = None
    if name in ("-l walltime", "-l cput", "-l pcput"):
        meant = respelling.time(value)
    elif name in SIZES:
        meant = respelling.size(value)
    elif name in ("-l ncpus", "-l procs", f"-l {dialect.gpu_resource}"):
        meant = respelling.count(value)
    return f"{name}={meant}" if meant else example(name)
