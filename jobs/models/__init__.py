from jobs.models.files import Input, Script, Upload
from jobs.models.job import Attempt, Dependency, Event, Job, Run, Task
from jobs.models.work import Leased, Watch, Worker

__all__ = [
    "Attempt",
    "Dependency",
    "Event",
    "Input",
    "Job",
    "Leased",
    "Run",
    "Script",
    "Task",
    "Upload",
    "Watch",
    "Worker",
]
