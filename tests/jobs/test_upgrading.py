"""Jobs that went on from one another in the first release are chains now."""

import pytest

from tests.support import release
from tests.support.processes import Portal

pytestmark = pytest.mark.full

STORY = """
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from portal.cli.startup import prepare_database

old = MigrationExecutor(connection)._create_project_state(with_applied_migrations=True).apps
Job, Task = old.get_model("jobs", "Job"), old.get_model("jobs", "Task")
first = Job.objects.get()
shared = {name: getattr(first, name) for name in ("user", "cluster", "registration", "scheduler")}
previous = None
for name, states in {"a": {1: "completed", 2: "failed"}, "b": {2: "timeout"}, "c": {2: "completed"}}.items():
    previous = Job.objects.create(name=name, previous=previous, state=states[2], task_counts={}, **shared)
    Task.objects.bulk_create(Task(job=previous, index=n, number=n, state=state) for n, state in states.items())
guest = Job.objects.create(name="guest", in_place=True, **shared)
guest.dependencies.create(predecessor=first, must_complete=True, shares_folder=True)
prepare_database()

from jobs import chains
from jobs.models import Job
print(*Job.objects.filter(is_folded=False).order_by("created_at"))
print(*[f"{task.job}{task.index}" for task in chains.rows(Job.objects.get(name="b"))])
print(Job.objects.get(name="guest").workdir_of)
"""


def test_follow_ups_become_chains_and_a_waiting_job_keeps_the_folder_that_it_is_to_share(tmp_path):
    release.put_database(portal := Portal(tmp_path))
    assert portal.shell(STORY).splitlines() == ["Água c guest", "a1 c2", "Água"]
