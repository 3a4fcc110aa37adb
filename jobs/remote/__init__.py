"""What the portal keeps and runs on a cluster: the job's folder, its wrapper, markers and exit files.

Each bash script here sits beside the module that fills in its variables and reads its answer.
"""

from functools import cache
from importlib.resources import files

from clusters.transport.shell import Word, assignments


@cache
def bash_source(name: str) -> str:
    return files(__name__).joinpath(f"{name}.sh").read_text()


def bash(name: str, /, **variables: Word) -> str:
    return assignments(**variables) + bash_source(name)
