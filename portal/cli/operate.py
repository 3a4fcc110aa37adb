"""The commands that look after a site."""

from pathlib import Path

import click

from portal.cli.startup import load_django, prepare_database


@click.command()
def doctor() -> None:
    """Check the settings, database, broker, workers and clusters. Exits 1 on a fault."""
    load_django()
    from portal.operations.doctor import examine

    faults = 0
    for result in examine():
        verdict = click.style("FAULT", fg="red") if result.remedy else click.style("ok   ", fg="green")
        click.echo(f"{verdict} {result.subject}: {result.text}")
        if result.remedy:
            click.echo(f"      {result.remedy}")
            faults += 1
    raise click.exceptions.Exit(1 if faults else 0)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--secrets/--no-secrets", default=True, help="Include the keys that decrypt users' credentials.")
def backup(file: Path, secrets: bool) -> None:
    """Write the database, secrets and waiting uploads to the new FILE. The portal may be running."""
    load_django()
    from django.db import Error as DatabaseError

    from portal.operations.backup import BackupError, write_backup

    try:
        write_backup(file, with_secrets=secrets)
    except OSError as error:
        raise click.ClickException(f"Cannot write {file}: {error.strerror}.") from error
    except (BackupError, DatabaseError) as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"Wrote {file}." + (" It gives access to users' cluster accounts: guard it." if secrets else ""))


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Load the backup FILE into a new database, SQLite or PostgreSQL. Stop the portal first."""
    load_django()
    from django.db import Error as DatabaseError

    from portal.operations.backup import BackupError, restore_backup

    try:
        restore_backup(file)
    except (BackupError, DatabaseError, OSError) as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"Restored {file}.")


@click.command("rotate-key")
def rotate_key() -> None:
    """Encrypt users' credentials under a new key. If it is interrupted, run it again."""
    load_django()
    prepare_database()
    from clusters.rotation import rotate

    rotated, unreadable = rotate()
    click.echo(f"{rotated} secrets are now under the new key, and the old key is gone.")
    if unreadable:
        click.echo(f"{unreadable} could not be decrypted. Their users will have to sign in again.")
