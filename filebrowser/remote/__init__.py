"""What runs on a cluster for the file manager. Errors are the core utilities' own, which `problems.py` words."""

from functools import partial

from clusters.transport import scripts

bash = partial(scripts.filled, __name__, "common")
