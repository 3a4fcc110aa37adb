import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import lab, needs, processes
from tests.support.waiting import until


def new_portal(tmp_path, name, **settings):
    (tmp_path / name).mkdir()
    return processes.Portal(tmp_path / name, **settings)


def ended(api, job):
    return until(lambda: (seen := api.get(f"jobs/{job['id']}/").json())["ended_at"] and seen)


def tables(backup):
    with zipfile.ZipFile(backup) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if "/" in name and "secrets" not in name}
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
            old.serve()
            api = old.api("alice", install_key=True)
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

        with new_portal(tmp_path, "new", PORTAL_DATABASE_URL=database.url) as new:
            new.run("manage", "migrate")
            own_key = (new.folder / "data/secrets/credential_keys").read_text()
            new.run("restore", backup)
            assert own_key in (new.folder / "data/secrets/credential_keys").read_text()
            astray = new_portal(tmp_path, "astray", PORTAL_DATABASE_URL=database.url)
            assert "Check PORTAL_DATA_DIR" in astray.run("backup", again, check=False).stderr
            new.run("backup", again)
            assert tables(again) == tables(backup)
            assert "holds a site already" in new.run("restore", backup, check=False).stderr

            new.serve()
            api.base_url = f"{new.url}/api/v1/"
            second = ended(api, job)
            assert (second["state"], second["scheduler_id"]) == ("completed", first["scheduler_id"])
            assert Path(second["directory"], "starts").read_text() == "once\n"
            assert new.api("bob").get("jobs/").json()["count"] == 0
            assert "under the new key: 2." in new.run("rotate-key").stdout
            assert "Could not reach" not in new.run("revoke-all", "--yes").stdout
            assert api.get("jobs/").status_code == 401


@pytest.fixture
def backup(portal):
    portal.run("site", "import", lab.EXAMPLES / "gpu/site.yaml")
    portal.run("backup", "--no-secrets", "site.zip")
    return portal.folder / "site.zip"


def test_a_backup_restores_into_a_new_sqlite_site_and_can_leave_the_secrets_out(portal, backup, tmp_path):
    assert not any(name.startswith("secrets/") for name in zipfile.ZipFile(backup).namelist())
    assert "File exists" in portal.run("backup", backup, check=False).stderr
    new = new_portal(tmp_path, "new")
    new.run("restore", backup)
    assert new.run("site", "export").stdout == portal.run("site", "export").stdout


def test_a_backup_that_is_cut_short_is_refused_and_changes_nothing(backup, tmp_path):
    backup.write_bytes(backup.read_bytes()[:-100])
    new = new_portal(tmp_path, "new")
    assert "is not a whole backup" in new.run("restore", backup, check=False).stderr
    with closing(sqlite3.connect(new.folder / "data/db.sqlite3")) as database:
        assert database.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,)
