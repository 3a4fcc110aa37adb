"""An empty database gets today's tables directly. Replaying the migrations takes seconds, and more each release."""

from collections.abc import Iterable

from django.apps import apps
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder


def create_tables(migrations: Iterable[tuple[str, str]]) -> None:
    """All or nothing. The migrations are recorded as applied."""
    applied = MigrationRecorder.Migration
    with connection.schema_editor() as editor:
        editor.create_model(applied)
        for model in apps.get_models():
            if not model._meta.proxy:
                editor.create_model(model)
        applied.objects.bulk_create(applied(app=app, name=name) for app, name in migrations)
        emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)  # Content types and permissions.
