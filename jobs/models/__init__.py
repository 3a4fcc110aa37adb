from jobs.models.files import Input, SchedulerRecord, Script, SweepTable, Upload
from jobs.models.job import Attempt, Dependency, Event, Job, Run, Task
from jobs.models.notices import Notice, Subscription
from jobs.models.session import Session
from jobs.models.template import Template
from jobs.models.work import Watch, Worker

__all__ = [
    "Attempt",
    "Dependency",
    "Event",
    "Input",
    "Job",
    "Notice",
    "Run",
    "SchedulerRecord",
    "Script",
    "Session",
    "Subscription",
    "SweepTable",
    "Task",
    "Template",
    "Upload",
    "Watch",
    "Worker",
]
