import gc
import os
from contextlib import suppress

import click


def require_a_server_system() -> None:
    try:
        import fcntl  # noqa: F401
    except ImportError:
        raise click.ClickException(
            "This command is for the portal's server, which runs on Linux. Only the researchers' commands work here."
        ) from None


def load_django(settings_module: str = "portal.settings") -> None:
    require_a_server_system()
    import resource

    import django
    from django.core.exceptions import ImproperlyConfigured

    os.environ["DJANGO_SETTINGS_MODULE"] = settings_module
    gc.set_threshold(20_000)  # At the default, importing and each request stop many times to collect next to nothing.
    # Each user's connection is an open file, and many systems allow only 1,024 unless asked for more.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise click.ClickException(str(error)) from error


def prepare_database() -> None:
    """Migrates an embedded or a new database. Upgrading a production one is its administrator's decision."""
    import fcntl

    from django.conf import settings
    from django.core.management import CommandError, call_command
    from django.db import OperationalError, connection, transaction
    from django.db.migrations.executor import MigrationExecutor

    with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            executor = MigrationExecutor(connection)
        except OperationalError as error:
            raise click.ClickException(f"The database does not answer. Check PORTAL_DATABASE_URL.\n{error}") from error
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if not executor.loader.applied_migrations:
            # All or nothing. SQLite can alter tables in a transaction only if its checks were off before it began.
            with connection.constraint_checks_disabled(), transaction.atomic():
                call_command("migrate", verbosity=0)
        elif settings.EMBEDDED:
            try:
                call_command("migrate", verbosity=0)
            except CommandError as error:
                raise click.ClickException(str(error)) from error
        else:
            raise click.ClickException(
                "The database is of an older release. Back it up, then: hpcportal manage migrate"
            )


def stand_in_for_stopped_gateways() -> None:
    """For a command that must work whether or not the site is running."""
    from gateway import reaching

    reaching.stand_in()
