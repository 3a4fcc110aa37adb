"""The site in this folder. It runs in the release's `hpcportal manage shell`, not in today's."""

from datetime import UTC, datetime, timedelta

from accounts.models import AuditEntry, User
from clusters.models import Application, Cluster, Registration
from clusters.transport.paths import RemotePath
from jobs.models import Script, Template, Watch

EDITED = {"untouched": "title", "chosen": "allows_terminals", "keyed": "title"}


def at(hour):
    return datetime(2026, 1, 1, hour, tzinfo=UTC)


ada = User.objects.create(username="ada")
for name, field in EDITED.items():
    cluster = Cluster.objects.create(name=name, host="127.0.0.1", port=1, scheduler="slurm")
    AuditEntry.objects.create(action="site_changed", values={"kind": "cluster", "cluster": name, "fields": [field]})
    key = {"wants_key": True, "key_expires_at": at(0) + timedelta(days=36500)} if name == "keyed" else {}
    registration = Registration.objects.create(user=ada, cluster=cluster, login=name, **key)
registration.hold_password("her password", timedelta(days=36500))
Watch.objects.create(registration=registration, stirred_at=at(2))
application = Application.objects.create(cluster=cluster, name="gromacs")
Template.objects.create(user=ada, application=application, title="Água", submission={"script": "gmx mdrun"})
job = ada.jobs.create(
    cluster=cluster,
    registration=registration,
    name="Água",
    scheduler="slurm",
    scheduler_id="7",
    state="completed",
    exit_code=0,
    request={"cpus": 4, "gpus": 1},
    continuations=3,
    started_at=at(1),
    ended_at=at(3),
    directory=RemotePath("/stage/ada/Agua"),
)
Script.objects.create(job=job, name=RemotePath("job.sh"), content=b"gmx mdrun")
