from jobs.models.events import Attempt, Event
from jobs.models.files import Input, SchedulerRecord, Script, SweepTable, Upload
from jobs.models.job import Dependency, Job, Run, Task
from jobs.models.notices import Notice, Subscription
from jobs.models.results import Reader, Readout
from jobs.models.session import Session
from jobs.models.tags import Tag
from jobs.models.tally import Tally
from jobs.models.template import Template
from jobs.models.work import Survey, Watch, Worker

__all__ = [
    "Attempt",
    "Dependency",
    "Event",
    "Input",
    "Job",
    "Notice",
    "Reader",
    "Readout",
    "Run",
    "SchedulerRecord",
    "Script",
    "Session",
    "Subscription",
    "Survey",
    "SweepTable",
    "Tag",
    "Tally",
    "Task",
    "Template",
    "Upload",
    "Watch",
    "Worker",
]
