import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from tests.support import lab, needs, processes, release
from tests.support.waiting import until

KEYS = "data/secrets/credential_keys"
FILL = """
import datetime
from accounts import tokens
from accounts.models import User
from clusters.models import Cluster, Registration
from portal.cli.startup import prepare_database
prepare_database()
cluster = Cluster.objects.create(name="c", host="127.0.0.1", port=1, scheduler="slurm")
for name in ("ada", "eve", "ivo"):
    user = User.objects.create_user(name, password="the first one")
    registration = Registration.objects.create(user=user, cluster=cluster, login=name)
    registration.hold_password(name + "'s", datetime.timedelta(hours=1))
    for which in ("kept", "withdrawn"):
        tokens.issue(user, which)
        user.jobs.create(cluster=cluster, registration=registration, name=which, scheduler="slurm")
"""
WITHDRAW = """
from accounts import tokens
from accounts.models import User
from clusters.auth import credentials
from jobs import actions
ada, eve, ivo = User.objects.order_by("pk")
tokens.revoke(ada.tokens.get(name="withdrawn"))
actions.cancel([ada.jobs.get(name="withdrawn")])
eve.is_active = False
eve.save()
credentials.revoke(ivo.registrations.get())
ivo.set_password("the second one")
ivo.save()
"""
IN_FORCE = """
from accounts.models import User
for user in User.objects.filter(is_active=True).order_by("pk"):
    names = lambda rows: sorted(rows.values_list("name", flat=True))
    password = user.registrations.get().password()
    print(user, user.has_usable_password(), password, names(user.tokens), names(user.jobs.filter(state="staging")))
"""


def new_portal(tmp_path, name, **settings):
    (tmp_path / name).mkdir()
    return processes.Portal(tmp_path / name, **settings)


def ended(api, job):
    return until(lambda: (seen := api.get(f"jobs/{job['id']}/").json())["ended_at"] and seen)


def tables(backup):
    with zipfile.ZipFile(backup) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if "/" in name}
    return {
        name: list(map(json.loads, data.splitlines())) if "tables/" in name else data for name, data in files.items()
    }


def test_a_site_moves_from_sqlite_to_postgresql_whole_and_an_old_backup_starts_no_job_again(tmp_path):
    needs.lab("slurm")
    backup, again = tmp_path / "site.zip", tmp_path / "again.zip"
    with processes.postgres() as database, processes.redis(tmp_path) as broker:
        # With a broker and no worker, the job is still waiting when the backup is made.
        with new_portal(tmp_path, "old", PORTAL_BROKER_URL=broker.url) as old:
            old.import_site(lab.site(stage_root=lab.new_stage_root()))
            old.gateway()
            old.serve()
            api = old.api(lab.ALICE, install_key=True)
            body = {
                "cluster": "gpu",
                "application": "script",
                "name": "olá",
                "script": "cat input >>starts",
                "array": "1",
            }
            job = api.post("jobs/", data=body, files={"files": ("input", "once\n")}).json()
            old.run("backup", backup)
            old.start("worker")
            old.start("beat")
            first = ended(api, job)
        assert backup.stat().st_mode & 0o777 == 0o600
        secrets = [file.read_bytes().strip() for file in (old.folder / "data/secrets").iterdir()]
        with zipfile.ZipFile(backup) as archive:
            assert not any(secret in archive.read(name) for name in archive.namelist() for secret in secrets)

        with new_portal(tmp_path, "new", PORTAL_DATABASE_URL=database.url) as new:
            new.run("manage", "migrate")
            assert "cannot be decrypted: 1." in new.run("restore", backup).stdout
            assert "Check PORTAL_DATA_DIR" in new.run("rotate-key", check=False).stderr
            shutil.copy(old.folder / KEYS, new.folder / KEYS)
            new.run("backup", again)
            assert tables(again) == tables(backup)
            assert "holds a site already" in new.run("restore", backup, check=False).stderr

            new.serve()
            api.base_url = f"{new.url}/api/v1/"
            second = ended(api, job)
            assert (second["state"], second["scheduler_id"]) == ("completed", first["scheduler_id"])
            assert Path(second["directory"], "starts").read_text() == "once\n"
            assert new.api(lab.BOB).get("jobs/").json()["count"] == 0
            assert "under the new key: 2." in new.run("rotate-key").stdout
            assert "Could not reach" not in new.run("revoke-all", "--yes").stdout
            assert api.get("jobs/").status_code == 401


def test_a_backup_that_is_cut_short_is_refused_and_changes_nothing(portal):
    (portal.folder / "site.zip").write_bytes(release.BACKUP.read_bytes()[:-100])
    assert "is not a whole backup" in portal.run("restore", "site.zip", check=False).stderr
    with closing(sqlite3.connect(portal.folder / "data/db.sqlite3")) as database:
        assert database.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,)


def test_a_database_of_a_later_release_is_not_backed_up_in_part(portal):
    portal.import_site({"clusters": [{"name": "c", "host": "127.0.0.1", "scheduler": "slurm"}]})
    with closing(sqlite3.connect(portal.folder / "data/db.sqlite3")) as database, database:
        database.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('jobs', '9999', '2030-01-01')")
    assert "migrated by a later release" in portal.run("backup", "site.zip", check=False).stderr
    assert not (portal.folder / "site.zip").exists()


def test_a_restore_brings_back_nothing_that_was_withdrawn_since_the_backup(portal, tmp_path):
    def restores_as(name):
        portal.environment["PORTAL_DATABASE_URL"] = f"sqlite:///{tmp_path / name}"
        return portal.run("restore", "site.zip").stdout

    portal.shell(FILL)
    portal.run("backup", "--no-secrets", "site.zip")
    assert "File exists" in portal.run("backup", "site.zip", check=False).stderr
    portal.shell(WITHDRAW)
    assert "changepassword ivo" in restores_as("second")
    assert portal.shell(IN_FORCE).splitlines() == [
        "ada True ada's ['kept'] ['kept']",
        "ivo False  ['kept', 'withdrawn'] ['kept', 'withdrawn']",
    ]
    assert "password of ada@c" in portal.run("revoke-all", "--yes").stdout
    restores_as("third")
    assert portal.shell(IN_FORCE).splitlines() == ["ada True  [] []", "ivo False  [] []"]
