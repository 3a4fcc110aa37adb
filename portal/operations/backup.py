"""A site as one zip: its database and waiting uploads, in a form that any later release can restore.

It holds users' credentials as the database does, encrypted, and never their key.

Rows are stored with the migrations that they were written under. Restoring builds the schema of that time, loads them,
and then migrates, so it also moves a site between SQLite and PostgreSQL.
"""

import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import IO, Any

from django.apps import apps
from django.apps.registry import Apps
from django.conf import settings
from django.core.management import CommandError, call_command
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from clusters.auth import rotation
from clusters.models import Cluster
from jobs.models import Upload
from portal.operations.schema import in_todays_names

FORMAT = 1
BATCH = 500
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
LEFT_OUT = ("sessions.session", "accounts.sessionowner", "accounts.signinattempt", "jobs.worker", "webapps.visit")
MADE_BY_MIGRATING = ("django_migrations", "django_content_type", "auth_permission")
LAST_WRITTEN = "last-backup"  # An empty file, since a backup must also work on an older release's database.
KEYS = "secrets/credential_keys"  # In backups by earlier releases.


class BackupError(CommandError):
    pass


def write_backup(file: Path) -> None:
    """The portal may be running. The file gets its name only once it is whole, and only its owner can read it."""
    with tempfile.NamedTemporaryFile(dir=file.parent, prefix=".backup-") as draft:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            _write_site(archive)
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, file)
    with suppress(OSError):  # The backup is good all the same.
        (settings.DATA_DIR / LAST_WRITTEN).unlink(missing_ok=True)  # Root may have made it.
        (settings.DATA_DIR / LAST_WRITTEN).touch()


def last_written_at() -> datetime | None:
    with suppress(FileNotFoundError):
        return datetime.fromtimestamp((settings.DATA_DIR / LAST_WRITTEN).stat().st_mtime, UTC)
    return None


def restore_backup(file: Path) -> list[str]:
    """Into a database that has no site in it. Returns sentences on what an administrator may have to put right."""
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(damaged)
            return _restore_site(archive, manifest)
    except (zipfile.BadZipFile, KeyError) as error:
        raise BackupError(f"{file} is not a whole backup of hpcportal.") from error


def _write_site(archive: zipfile.ZipFile) -> None:
    executor = MigrationExecutor(connection)
    applied = executor.loader.applied_migrations
    if not applied:
        raise BackupError("There is no site in this database. Check PORTAL_DATA_DIR and PORTAL_DATABASE_URL.")
    if not (known := in_todays_names(applied)) <= set(executor.loader.graph.nodes):
        raise BackupError("This database was migrated by a later release. Upgrade hpcportal first.")
    # The schema as it is, which is older than the code just before an upgrade.
    schema = executor.loader.project_state(list(known)).apps
    archive.writestr("manifest.json", json.dumps({"format": FORMAT, "migrations": list(applied)}))
    connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]  # SQLite would lock writers out.
    with transaction.atomic():
        if connection.vendor == "postgresql":
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        for model in _models(schema):
            with archive.open(f"tables/{model._meta.label_lower}.jsonl", "w", force_zip64=True) as table:
                for row in model._base_manager.order_by("pk").iterator(BATCH):
                    table.write(json.dumps(_values_of(row)).encode() + b"\n")
        uploads = [pk.hex for pk in Upload.objects.values_list("pk", flat=True)]
    for name in uploads:
        with suppress(FileNotFoundError):  # Its job has been staged meanwhile.
            archive.write(settings.UPLOAD_DIR / name, f"uploads/{name}")


def _restore_site(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> list[str]:
    loader = MigrationExecutor(connection).loader
    migrations = [(app, name) for app, name in manifest["migrations"]]
    applied = in_todays_names(migrations)
    if manifest["format"] > FORMAT or not applied <= set(loader.graph.nodes):
        raise BackupError("This backup was made by a later release. Upgrade hpcportal first.")
    if any(map(_has_rows, set(connection.introspection.table_names()) & _tables_of_a_site())):
        raise BackupError("This database holds a site already. Restore into a new one.")

    for name in archive.namelist():
        if name.startswith("uploads/"):
            _extract(archive.open(name), settings.UPLOAD_DIR / Path(name).name)
        elif name == KEYS:
            rotation.add_old_keys(archive.read(KEYS).decode().split())
    MigrationExecutor(connection).migrate([(app, None) for app in loader.migrated_apps])
    executor = MigrationExecutor(connection)
    newest = [key for key in sorted(applied) if not any(key[0] == app and key[1] < name for app, name in applied)]
    schema = executor.migrate(newest).apps
    with transaction.atomic():  # Foreign keys are checked at its end.
        for model in _models(schema):
            with archive.open(f"tables/{model._meta.label_lower}.jsonl") as table:
                _load(model, table)
        for statement in connection.ops.sequence_reset_sql(no_style(), _models(schema)):
            connection.cursor().execute(statement)
    if not _got_terminals_by_upgrading(migrations):
        call_command("migrate", verbosity=0)
        return []
    # The migration that turns off terminals which nobody chose looks for clusters that were used between two others.
    executor.recorder.migration_qs.filter(app="clusters", name="0001_initial").update(applied=LONG_AGO)
    had_them = list(Cluster.objects.filter(allows_terminals=True).values_list("pk", flat=True))
    call_command("migrate", verbosity=0)
    names = Cluster.objects.filter(pk__in=had_them, allows_terminals=False).values_list("name", flat=True)
    return [f"Terminals are off on {name}, since nobody chose them. “Allow terminals” turns them on." for name in names]


def _got_terminals_by_upgrading(migrations: list[tuple[str, str]]) -> bool:
    """A manifest has no dates, but it has the order of applying, and a new site applies the sessions' after these."""
    later = migrations[migrations.index(("sessions", "0001_initial")) :]
    return ("clusters", "0004_terminals") in later and ("clusters", "0007_access_of_running_sites") not in migrations


def _models(schema: Apps) -> list[type[models.Model]]:
    return [model for model in schema.get_models(include_auto_created=True) if model._meta.label_lower not in LEFT_OUT]


def _tables_of_a_site() -> set[str]:
    return {model._meta.db_table for model in _models(apps)} - set(MADE_BY_MIGRATING)


def _has_rows(table: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
        return cursor.fetchone() is not None


def _values_of(row: models.Model) -> dict[str, Any]:
    values = {field: field.value_from_object(row) for field in row._meta.concrete_fields}
    return {
        field.attname: value if value is None or isinstance(value, int) else field.value_to_string(row)
        for field, value in values.items()
    }


def _load(model: type[models.Model], lines: Iterable[bytes]) -> None:
    fields = model._meta.concrete_fields
    rows: Iterator[models.Model] = (
        model(**{field.attname: field.to_python(values[field.attname]) for field in fields})
        for values in map(json.loads, lines)
    )
    while batch := list(islice(rows, BATCH)):
        model._base_manager.bulk_create(batch)


def _extract(source: IO[bytes], target: Path) -> None:
    target.touch(0o600)
    with source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy)
