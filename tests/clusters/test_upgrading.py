"""An upgrade takes no key away, and widens no access."""

import json

import pytest

from tests.support.processes import Portal

UPGRADE = """
import json
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

def go_to(name):
    return MigrationExecutor(connection).migrate([("accounts", "0005_languages"), ("clusters", name)]).apps.get_model

def add(name, **registration):
    cluster = model("clusters.Cluster").objects.create(name=name, host="localhost", scheduler="slurm")
    user = model("accounts.User").objects.create(username=name)
    model("clusters.Registration").objects.create(user=user, cluster=cluster, login=name, **registration)

model = go_to("0001_initial")
add("first")
model = go_to("0005_languages")
seen = {"first, at once": model("clusters.Cluster").objects.get().allows_terminals}
add("turned-on")
add("chosen")
MigrationRecorder.Migration.objects.filter(app="clusters", name="0004_terminals").update(applied=timezone.now())
edit = {"kind": "cluster", "cluster": "chosen", "fields": ["allows_terminals"]}
model("accounts.AuditEntry").objects.create(action="site_changed", values=edit)
add("keyed", wants_key=True, key_expires_at=timezone.now())
model = go_to("0007_access_of_running_sites")
rows = model("clusters.Cluster").objects.values_list("name", "allows_terminals", "allows_keys")
print(json.dumps(seen | {name: rest for name, *rest in rows}))
"""


def test_clusters_keep_their_keys_and_have_no_terminals_that_nobody_chose(tmp_path):
    assert json.loads(Portal(tmp_path).shell(UPGRADE)) == {
        "first, at once": False,
        "first": [False, False],
        "turned-on": [False, False],
        "chosen": [True, False],
        "keyed": [True, True],
    }


OLD_SITE = """
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

def go_to(name):
    targets = [("accounts", "0005_languages"), ("clusters", name), ("jobs", "0001_initial")]
    targets.append(("sessions", "0001_initial"))
    return MigrationExecutor(connection).migrate(targets).apps.get_model

go_to(%r)
model = go_to("0005_languages")
for name, field in (("untouched", "title"), ("chosen", "allows_terminals")):
    model("clusters.Cluster").objects.create(name=name, host="localhost", scheduler="slurm")
    edit = {"kind": "cluster", "cluster": name, "fields": [field]}
    model("accounts.AuditEntry").objects.create(action="site_changed", values=edit)
"""
WITH_TERMINALS = "from clusters.models import Cluster; print(*Cluster.objects.filter(allows_terminals=True))"


@pytest.mark.parametrize(
    ("began_at", "kept"), [("0003_explanations", "chosen"), ("0005_languages", "untouched chosen")]
)
def test_an_old_backup_keeps_terminals_that_were_chosen_or_that_its_site_began_with(tmp_path, began_at, kept):
    portal = Portal(tmp_path)
    portal.shell(OLD_SITE % began_at)
    portal.run("backup", "old.zip")
    portal.environment["PORTAL_DATABASE_URL"] = f"sqlite:///{tmp_path / 'new'}"
    assert ("Terminals are off on untouched" in portal.run("restore", "old.zip").stdout) == (kept == "chosen")
    assert portal.shell(WITH_TERMINALS).strip() == kept
