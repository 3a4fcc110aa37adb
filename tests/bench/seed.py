"""Fills a portal's database directly. Runs as a program, with that portal's settings."""

import json
import sys
import uuid
from datetime import timedelta

import django

django.setup()

from django.conf import settings  # noqa: E402
from django.db import connection, transaction  # noqa: E402
from django.test import Client  # noqa: E402
from django.utils import timezone  # noqa: E402

from accounts.models import User  # noqa: E402
from clusters.models import (  # noqa: E402
    Cluster,
    KeyStatus,
    Registration,
)
from clusters.transport import keys  # noqa: E402
from clusters.transport.paths import RemotePath  # noqa: E402
from common import vault  # noqa: E402
from jobs.models import Job, Task, Watch  # noqa: E402

WORDS = ["relax", "anneal", "align", "train", "sweep", "mesh", "fold"]


def new_user(name):
    user = User.objects.create_user(name, is_local=False)
    return Registration.objects.create(
        user=user, cluster=Cluster.objects.get(), login="alice", home=RemotePath("/home/alice")
    )


def session_of(user):
    client = Client()
    client.force_login(user)
    return client.cookies[settings.SESSION_COOKIE_NAME].value


def new_job(registration, number, folder, **fields):
    name, moment = f"{WORDS[number % len(WORDS)]}-{number}", timezone.now() - timedelta(hours=2, seconds=number)
    values = {"name": name, "name_key": name.encode(), "scheduler_id": str(number), "scheduler": "slurm"}
    values |= {"request": {"name": name, "queue": "media", "cpus": 4, "walltime_seconds": 86400}, "queue_name": "media"}
    values |= {"created_at": moment, "submitted_at": moment, "attempt_number": 1, "directory": RemotePath(folder)}
    return Job(
        user_id=registration.user_id, registration=registration, cluster_id=registration.cluster_id, **values | fields
    )


def history(own, others):
    """Ended jobs: `own` of one user, and `others` of nine more, evenly mixed."""
    registrations = [new_user(f"user{n}") for n in range(10)]
    ended = {
        "state": "completed",
        "exit_code": 0,
        "started_at": timezone.now(),
        "ended_at": timezone.now(),
        "usage": {},
    }
    model = new_job(registrations[0], 0, "/stage/alice/run", **ended)
    fields = Job._meta.concrete_fields
    row = {field.attname: field.get_db_prep_save(getattr(model, field.attname), connection) for field in fields}
    columns = ", ".join(connection.ops.quote_name(field.column) for field in fields)
    insert = f"INSERT INTO jobs_job ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"

    def rows():  # The ORM would take ten minutes over a million.
        for number in range(own + others):
            whose = registrations[number % 10 if others else 0]
            name = f"{WORDS[number % len(WORDS)]}-{number}"
            created_at = connection.ops.adapt_datetimefield_value(model.created_at - timedelta(seconds=number))
            changes = {"id": uuid.uuid4().hex, "user_id": whose.user_id, "registration_id": whose.pk, "name": name}
            changes |= {"name_key": name.encode(), "scheduler_id": str(number), "created_at": created_at}
            yield list((row | changes).values())

    with connection.cursor() as cursor:
        cursor.executemany(insert, rows())
    user = registrations[0].user
    return {"session": session_of(user), "job": str(user.jobs.get(scheduler_id="70").pk)}


def active(users, jobs_each, tasks, folder, quiet_seconds):
    """Each user has a key of their own. Half of their jobs run; or, with `tasks`, they have one array."""
    seeded = []
    for number in range(users):
        registration, private = new_user(f"user{number}-{tasks}"), keys.new_private_key()
        public = keys.public_key_of(private)
        registration.key_secret, registration.public_key = vault.seal(registration, "key_secret", private), public
        registration.key_status, registration.key_bound_for = KeyStatus.WORKING, "from and"
        registration.save()
        started = {
            "state": "running",
            "nodes": "node01",
            "started_at": (timezone.now() - timedelta(hours=1)).replace(microsecond=0),
        }
        waiting = {"state": "queued", "detail": "Priority"} | ({"task_counts": {"queued": tasks}} if tasks else {})
        jobs = [
            new_job(registration, 1 + number * jobs_each + n, folder, **(started if n % 2 else waiting))
            for n in range(jobs_each)
        ]
        Job.objects.bulk_create(jobs)
        Task.objects.bulk_create([Task(job=jobs[0], index=n, number=n, state="queued") for n in range(tasks)], 2000)
        now = timezone.now()
        Watch.objects.create(
            registration=registration,
            next_action_at=now,
            acted_at=now - timedelta(days=1),
            changed_at=now - timedelta(seconds=quiet_seconds),
        )
        facts = [
            (str(job.pk), job.scheduler_id, job.started_at and f"{job.started_at:%Y-%m-%dT%H:%M:%S}") for job in jobs
        ]
        seeded.append(
            {
                "session": session_of(registration.user),
                "key": public,
                "jobs": facts,
                "quiet_since": now.timestamp() - quiet_seconds,
            }
        )
    return seeded


if __name__ == "__main__":
    with transaction.atomic():
        print(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))
