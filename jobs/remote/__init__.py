"""What the portal keeps and runs on a cluster: the job's folder, its wrapper, markers and exit files.

Each bash script here sits beside the module that fills in its variables and reads its answer.
"""

from functools import partial

from clusters.transport import scripts

bash = partial(scripts.filled, __name__)
