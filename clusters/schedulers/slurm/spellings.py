"""Newer spellings of CPUs and GPUs, rewritten to the ones that every release takes."""

import re
from collections.abc import Iterator

from clusters.schedulers.script import Option
from clusters.schedulers.slurm.values import gpus_in

COUNTED = ("gres", "gpus", "gpus-per-node", "gpus-per-socket", "gpus-per-task")


def respelt(option: Option) -> Iterator[Option]:
    if option.name in COUNTED:
        yield Option(option.name, with_colons(option.value or ""), option.line)
    elif option.name == "tres-per-task":
        yield from _per_task(option)
    else:
        yield option


def with_colons(resources: str) -> str:
    return re.sub(r"(?<=[\w.+-])=(?=[0-9]\w*(,|$))", ":", resources)


def _per_task(option: Option) -> Iterator[Option]:
    gpus, others = [], []
    for resource in (option.value or "").split(","):
        plain = with_colons(resource)
        if plain.lower().startswith("cpu:"):
            yield Option("cpus-per-task", plain[4:], option.line)
        elif (count := gpus_in(plain)) is not None:
            gpus.append(count)
        else:
            others.append(resource)
    for name, values in (("gpus-per-task", gpus), (option.name, others)):
        if values:
            yield Option(name, ",".join(values), option.line)
