"""Fills a portal's database directly. Runs as a program, with that portal's settings."""

import json
import random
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
from jobs.models import Job, Reader, Script, Task, Watch  # noqa: E402
from jobs.wakeups import READINGS_A_SECOND  # noqa: E402

WORDS = ["relax", "anneal", "align", "train", "sweep", "mesh", "fold"]


def new_user(name, login="alice"):
    user = User.objects.create_user(name, is_local=False)
    return Registration.objects.create(
        user=user, cluster=Cluster.objects.get(), login=login, home=RemotePath(f"/home/{login}")
    )


def with_a_key(registration, private):
    registration.key_secret = vault.seal(registration, "key_secret", private)
    registration.public_key = keys.public_key_of(private)
    registration.key_status, registration.key_bound_for = KeyStatus.WORKING, "from and"
    registration.save()
    return registration


def logins(names):
    """Users with logins of their own and one key, whose jobs are yet to be found."""
    private, now = keys.new_private_key(), timezone.now()
    for name in names:
        times = {"next_action_at": now, "news_at": now, "acted_at": now - timedelta(days=1)}
        Watch.objects.create(registration=with_a_key(new_user(name, name), private), **times)
    return keys.public_key_of(private)


def usage(jobs, users):
    """A year of ended jobs, of ten queues and 200 accounts. PostgreSQL multiplies one row."""
    registrations = [new_user(f"user{n}") for n in range(users)]
    User.objects.filter(pk=registrations[0].user_id).update(is_local=True, is_superuser=True)
    new_job(registrations[0], 0, "/stage/alice/run", state="completed", usage={}).save()
    ended = f"now() - n * interval '330 days' / {jobs}"
    varied = {
        "id": "gen_random_uuid()",
        "user_id": f"{registrations[0].user_id} + n % {users}",
        "registration_id": f"{registrations[0].pk} + n % {users}",
        "queue_name": "'queue' || n % 10",
        "state": "coalesce((ARRAY['failed', 'timeout', 'cancelled'])[n % 7], 'completed')",
        "request": "jsonb_build_object('account', 'project' || n % 200)",
        "core_seconds": "n % 100000",
        "ended_at": ended,
        "started_at": f"{ended} - interval '1 hour'",
        "submitted_at": f"{ended} - interval '1 hour' - 2 ^ (n % 19) * interval '1 second'",
    }
    columns = [field.column for field in Job._meta.concrete_fields]
    names, values = (", ".join(known.get(name, f'"{name}"') for name in columns) for known in ({}, varied))
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO jobs_job ({names}) SELECT {values} FROM jobs_job, generate_series(1, {jobs}) n")
    return {"session": session_of(registrations[0].user)}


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


def active(users, jobs_each, tasks, folder, quiet_seconds, is_settled):
    """Each user has a key of their own. Half of their jobs run; or, with `tasks`, they have one array."""
    seeded = []
    for number in range(users):
        registration = with_a_key(new_user(f"user{number}-{tasks}"), keys.new_private_key())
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
        Script.objects.bulk_create(Script(job=job, name="job.sh", content=b"true") for job in jobs)
        now = timezone.now()
        if is_settled:  # As on a site that has been running for hours.
            turns = ((job, random.uniform(0, users * jobs_each / 2 / READINGS_A_SECOND)) for job in jobs[1::2])
            Reader.objects.bulk_create(Reader(job=job, next_action_at=now + timedelta(seconds=s)) for job, s in turns)
        Watch.objects.create(
            registration=registration,
            next_action_at=now + timedelta(hours=random.uniform(0, 12)) if is_settled else now,
            checked_at=now if is_settled else None,
            is_surveyed=is_settled,
            acted_at=now - timedelta(days=1),
            changed_at=now - timedelta(seconds=quiet_seconds),
        )
        facts = [
            (str(job.pk), job.scheduler_id, job.started_at and f"{job.started_at:%Y-%m-%dT%H:%M:%S}") for job in jobs
        ]
        seeded.append(
            {
                "session": session_of(registration.user),
                "key": registration.public_key,
                "registration": registration.pk,
                "jobs": facts,
            }
        )
    return seeded


if __name__ == "__main__":
    with transaction.atomic():
        print(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))
