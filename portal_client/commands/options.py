"""The options that describe a job. Several commands share them, and they are the keys of a pipeline's step."""

from pathlib import Path
from typing import Any

import click
from click import Option

from portal_client import units
from portal_client.commands.common import complete_job, complete_remote

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
ON_CLUSTER: dict[str, Any] = {"metavar": "PATH", "shell_complete": complete_remote}
JOB: dict[str, Any] = {"metavar": "JOB", "shell_complete": complete_job}


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError("write NAME=VALUE.")
    return name, value


def _key(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("use printable ASCII.")
    return text


PAIRS: dict[str, Any] = {"multiple": True, "type": pair, "metavar": "NAME=VALUE"}
WAIT = Option(["--wait", "-w"], is_flag=True, help="Follow it to its end, and exit with its code.")
KEY = Option(["--idempotency-key", "key"], type=_key, metavar="KEY", help="The same key never gives a second job.")
FIELD = Option(["--field", "fields"], help="One of the application's own fields.", **PAIRS)

# What can differ when a job runs again.
CHANGES = (
    Option(["--script"], type=FILE, help="In place of the template's, or of the one that ran."),
    Option(["--queue", "-q"], metavar="NAME", help="Slurm calls it a partition."),
    Option(["--account"], metavar="NAME", help="The project that the time is charged to."),
    Option(["--time", "-t", "walltime_seconds"], type=units.seconds, metavar="TIME", help="20m, 2h30m, 5d, 1:00:00"),
    Option(["--memory", "--mem", "memory_mb"], type=units.megabytes, metavar="SIZE", help="On each node: 512M, 4G"),
    Option(["--nodes"], type=int, help="How many to spread it over."),
    Option(["--cpus"], type=int, help="Over all nodes."),
    Option(["--cpus-per-task"], type=int, help="For each of its processes, such as MPI's ranks."),
    Option(["--gpus"], type=int, help="Over all nodes."),
    Option(["--arg", "arguments"], multiple=True, metavar="WORD", help="For the script. {name} is a sweep's column."),
    Option(["--env", "environment"], help="A variable for the script.", **PAIRS),
)
OF_A_STEP = (
    Option(["--template"], metavar="TITLE", help="Start from one of `hpcportal templates`."),
    Option(["--application", "-a"], metavar="NAME", help="[default: the one that fits best]"),
    *CHANGES,
    Option(["--array"], metavar="INDICES", help="0-4, 1,3,5 or 1-9:2%2"),
    Option(["--sweep"], type=FILE, help="A table: each row is a task, and each column a variable."),
    Option(["--sweep-commas"], type=click.Choice(["decimal", "text"]), help="What 0,5 is, if the table does not show."),
    Option(["--after"], multiple=True, help="Start once that job has completed.", **JOB),
    Option(["--after-any"], multiple=True, help="Start once that job has ended, in any way.", **JOB),
    Option(["--hold"], is_flag=True, default=None, help="Do not start until `hpcportal release`."),
    Option(["--continuations"], type=int, metavar="TIMES", help="Submit it again after a time limit, so often."),
    Option(["--continue-on"], type=int, metavar="CODE", help="With --continuations: also after this exit code."),
    Option(["--continue-until"], metavar="FILE", help="With --continuations: also while this file is missing."),
    Option(["--pattern", "result_patterns"], multiple=True, help="A result in its output: 'Energy = {energy}'."),
    Option(["--tag", "tags"], multiple=True, help="A word to find it by."),
    Option(["--note"], help="For yourself, on its page."),
    Option(["--directive"], multiple=True, metavar="TEXT", help="For the scheduler, such as --constraint=skylake."),
    FIELD,
    Option(["--remote-script"], help="A script on the cluster, instead of SCRIPT.", **ON_CLUSTER),
    Option(["--remote-input"], multiple=True, help="An input that is on the cluster.", **ON_CLUSTER),
)
