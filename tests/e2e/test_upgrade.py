"""What the first release stored opens in this one."""

import json
import sqlite3
from contextlib import closing

import psycopg

from tests.support import processes, release

READ = """
from django.test import Client
from accounts.models import User
from clusters.models import Cluster
from jobs.models import Job, Template, Watch
client = Client(headers={"host": "localhost"})
client.force_login(User.objects.get())
(job,) = client.get("/api/v1/jobs/?starts=águ&text=mdrun").json()["results"]
print([client.get(f"/jobs/{job['id']}/?tab={tab}").status_code for tab in ("usage", "script")])
print(Job.objects.get().continuations_asked, Watch.objects.get().changed_at.hour)
print(*Template.objects.values_list("cluster__name", "application_name").get())
print(*Cluster.objects.filter(allows_terminals=True).order_by("pk").values_list("name", flat=True))
"""
WHOLE = ["[200, 200]", "3 2", "keyed gromacs", "untouched chosen keyed"]
# The order of columns, and the names that a database gives to constraints, depend on the way there.
DESCRIBE = """
import json
from django.db import connection
look, cursor, tables = connection.introspection, connection.cursor(), {}
for table in look.table_names():
    described = look.get_table_description(cursor, table)
    columns = [(each.name, each.type_code, each.display_size, each.null_ok, each.default) for each in described]
    if table == "auth_group_permissions":  # Django's own model and migration differ on the width of this id.
        columns = [column for column in columns if column[0] != "id"]
    constraints = [sorted(each.items()) for each in look.get_constraints(cursor, table).values()]
    tables[table] = [sorted(map(str, columns)), sorted(map(str, constraints))]
print(json.dumps(tables))
"""
START = "from portal.cli.startup import prepare_database; prepare_database()\n"


def assert_opens_whole_with_the_tables_of_a_new_site(portal, new_database):
    *read, tables = portal.shell(START + READ + DESCRIBE).splitlines()
    assert read == WHOLE
    portal.environment["PORTAL_DATABASE_URL"] = new_database
    assert json.loads(tables) == json.loads(portal.shell(START + DESCRIBE))


def test_the_releases_sqlite_database_opens_whole_with_the_tables_of_a_new_site(portal):
    release.put_database(portal)
    assert_opens_whole_with_the_tables_of_a_new_site(portal, f"sqlite:///{portal.folder}/new")


def test_the_releases_postgresql_database_opens_whole_with_the_tables_of_a_new_site(portal):
    with processes.postgres() as server:
        with psycopg.connect(server.url, autocommit=True) as database:
            database.execute("CREATE DATABASE new")
            database.execute(release.dump("postgresql"))
        portal.environment["PORTAL_DATABASE_URL"] = server.url
        assert_opens_whole_with_the_tables_of_a_new_site(portal, f"{server.url.rpartition('/')[0]}/new")


def test_the_releases_backup_opens_whole_and_its_key_opens_its_credentials(portal):
    assert portal.run("restore", release.BACKUP).stdout == f"Restored {release.BACKUP}.\n"
    password = "print(Job.objects.get().registration.password())"
    assert portal.shell(READ + password).splitlines() == [*WHOLE, "her password"]
    assert len((portal.folder / "data/secrets/credential_keys").read_text().split()) == 2


def test_a_database_or_a_backup_from_before_the_release_is_refused_and_left_as_it_is(portal):
    def contents():
        with closing(sqlite3.connect(portal.folder / "data/db.sqlite3")) as database:
            return list(database.iterdump())

    release.put_database(portal, then="DELETE FROM django_migrations WHERE name = '0007_acted_at';")
    older = release.backup_with(lambda all_: [key for key in all_ if key[1] != "0007_acted_at"], portal.folder / "old")
    before = contents()
    for command in (["site", "export"], ["manage", "migrate"], ["restore", older]):
        said = portal.run(*command, check=False).stderr
        assert "older than the first release" in said and "Traceback" not in said
    assert contents() == before


def test_a_first_start_that_is_interrupted_leaves_no_tables(portal):
    interrupted = f"""
import contextlib, importlib
from django.db import connection, migrations
def interrupt(*_):
    raise KeyboardInterrupt
importlib.import_module("accounts.migrations.0001_release").Migration.operations.append(migrations.RunPython(interrupt))
with contextlib.suppress(KeyboardInterrupt):
    {START}
print(connection.introspection.table_names())
"""
    assert portal.shell(interrupted) == "[]\n"
