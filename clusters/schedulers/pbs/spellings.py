"""What to tell an author to write instead."""

import re
from difflib import get_close_matches

from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.pbs.values import format_time

EXAMPLES = {
    "-a": "-a 1830",
    "-A": "-A myproject",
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


def for_unknown_option(word: str, dialect: Dialect) -> str:
    name = word.lstrip("-").partition("=")[0]
    if name in ("t", "J", "array"):
        return example(dialect.array_option)
    if name in ("time", "walltime", "mem"):
        return example(f"-l {MISTAKEN_RESOURCES.get(name, name)}")
    if name in ("d", "w", "cwd", "chdir"):
        return "cd $PBS_O_WORKDIR"
    swapped = f"-{name.swapcase()}"
    return (
        example(LONG_OPTIONS.get(name, swapped)) if name in LONG_OPTIONS or swapped in EXAMPLES else for_layout(dialect)
    )


def for_unknown_resource(name: str, dialect: Dialect) -> str:
    name = MISTAKEN_RESOURCES.get(name.lower(), name.lower())
    meant = get_close_matches(name, ("walltime", "mem", "pmem", "vmem", "cput"), 1, 0.7)
    return example(f"-l {meant[0]}") if meant else for_layout(dialect, gpus="gpu" in name)


def for_bad_value(name: str, value: str, dialect: Dialect) -> str:
    if name == "-l walltime" and (found := re.fullmatch(r"([0-9]{1,4})[-:]([0-9]{1,2})((?::[0-9]{2}){2})", value)):
        return f"{name}={int(found[1]) * 24 + int(found[2])}{found[3]}"
    if found := re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]{1,6})?) ?([a-z])[a-z]*", value.lower()):
        amount, unit = float(found[1]), found[2]
        if name == "-l walltime" and (seconds := {"s": 1, "m": 60, "h": 3600, "d": 86400}.get(unit)):
            return f"{name}={format_time(round(amount * seconds))}"
        if name in SIZES and (megabytes := {"m": 1, "g": 1024, "t": 1024**2}.get(unit)):
            return f"{name}={round(amount * megabytes)}mb"
    if name in ("-l nodes", "-l select"):
        return for_layout(dialect, gpus="gpu" in value)
    return example(name)
