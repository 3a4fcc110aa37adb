from typing import Any

from django.core.management.commands import migrate
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from portal.operations.schema import in_todays_names


class Command(migrate.Command):
    def handle(self, *arguments: Any, **options: Any) -> None:
        in_todays_names(MigrationRecorder(connection).applied_migrations())  # Refuses what it cannot upgrade.
        super().handle(*arguments, **options)
