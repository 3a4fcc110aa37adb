from clusters.schedulers.base import Scheduler
from clusters.schedulers.direct import Direct
from clusters.schedulers.slurm import Slurm

SCHEDULERS: dict[str, type[Scheduler]] = {
    "slurm": Slurm,
    "direct": Direct,
}
