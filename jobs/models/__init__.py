from jobs.models.files import Input, Script, Upload
from jobs.models.job import Attempt, Dependency, Event, Job, Run, Task
from jobs.models.work import Watch, Worker

__all__ = [
    "Attempt",
    "Dependency",
    "Event",
    "Input",
    "Job",
    "Run",
    "Script",
    "Task",
    "Upload",
    "Watch",
    "Worker",
]
