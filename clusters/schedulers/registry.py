from clusters.schedulers.base import Scheduler
from clusters.schedulers.direct import Direct
from clusters.schedulers.gridengine import GridEngine
from clusters.schedulers.oar import OAR
from clusters.schedulers.pbs import OpenPBS, Torque
from clusters.schedulers.slurm import Slurm

SCHEDULERS: dict[str, type[Scheduler]] = {
    "slurm": Slurm,
    "torque": Torque,
    "openpbs": OpenPBS,
    "gridengine": GridEngine,
    "oar": OAR,
    "direct": Direct,
}
