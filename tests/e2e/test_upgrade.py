"""What the first release stored opens in this one."""

from tests.support.processes import Portal

FIRST_SCHEMA = [("filebrowser", "zero"), ("jobs", "0001"), ("clusters", "0001"), ("accounts", "0001")]
FILL = """
import datetime
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from clusters.transport.paths import RemotePath
first = [(app, "0001_initial") for app in ("jobs", "accounts")]
model = MigrationLoader(connection).project_state(first).apps.get_model
at = lambda hour: datetime.datetime(2026, 1, 1, hour, tzinfo=datetime.UTC)
user = model("accounts.User").objects.create(username="ada")
cluster = model("clusters.Cluster").objects.create(name="old", host="localhost", scheduler="slurm")
registration = model("clusters.Registration").objects.create(user=user, cluster=cluster, login="ada")
job = model("jobs.Job").objects.create(
    user=user, cluster=cluster, registration=registration, name="Água", scheduler="slurm", scheduler_id="7",
    state="completed", exit_code=0, request={"cpus": 4, "gpus": 1}, started_at=at(1), ended_at=at(3),
    directory=RemotePath("/stage/ada/Agua"),
)
model("jobs.Script").objects.create(job=job, name=RemotePath("job.sh"), content=b"gmx mdrun")
"""
READ = """
from django.test import Client
from accounts.models import User
client = Client(headers={"host": "localhost"})
client.force_login(User.objects.get())
(job,) = client.get("/api/v1/jobs/?starts=águ&text=mdrun").json()["results"]
pages = [client.get(f"/jobs/{job['id']}/?tab={tab}").status_code for tab in ("usage", "script")]
print(pages, client.get("/jobs/export/").getvalue().decode().splitlines()[1].split(",")[-4:-2])
"""


def test_a_database_and_a_backup_of_the_first_release_open_whole(portal, tmp_path):
    portal.run("manage", "migrate")
    for app, migration in FIRST_SCHEMA:
        portal.run("manage", "migrate", app, migration)
    portal.run("manage", "shell", "-c", FILL)
    portal.run("backup", tmp_path / "old.zip")
    portal.run("manage", "migrate")
    (tmp_path / "other").mkdir()
    restored = Portal(tmp_path / "other")
    restored.run("restore", tmp_path / "old.zip")
    for site in (portal, restored):
        assert site.run("manage", "shell", "-v0", "-c", READ).stdout == "[200, 200] ['8.0', '2.0']\n"
