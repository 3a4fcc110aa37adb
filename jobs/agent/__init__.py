"""The agent, which runs on a compute node beside a web application and is the only way to it.

It travels inside the job's wrapper, so its modules use nothing but the standard library of Python 3.6.
"""

import json
import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from clusters.transport import scripts
from jobs.agent.faults import EXIT_CODES

MODULES = ("faults", "streams", "isolation", "processes", "listening", "programs", "entrance", "main")


def launcher(settings: Mapping[str, object]) -> str:
    """Bash that starts it, with the program's command as its arguments. Others may read it, so it holds no secret."""
    values = {"agent": _source(), "settings": json.dumps(settings), "no_python": EXIT_CODES["no_python"]}
    return scripts.filled(__name__, "launch", **values)  # type: ignore[arg-type]


@cache
def _source() -> str:
    whole = "".join(files(__name__).joinpath(f"{name}.py").read_text() for name in MODULES)
    return re.sub(rf"^from {__name__}\..*\n", "", whole, flags=re.MULTILINE)
