"""The commands that look after a site."""

from pathlib import Path

import click

from portal.cli.startup import load_django, prepare_database, stand_in_for_stopped_gateways


@click.command()
@click.option("--go-live", is_flag=True, help="Also check what a site needs before it is opened to its users.")
def doctor(go_live: bool) -> None:
    """Check the settings, database, broker, gateways, workers and clusters. Exits 1 on a fault."""
    load_django()
    from portal.operations.doctor import examine

    faults = 0
    for result in examine(go_live):
        verdict = click.style("FAULT", fg="red") if result.remedy else click.style("ok   ", fg="green")
        click.echo(f"{verdict} {result.subject}: {result.text}")
        if result.remedy:
            click.echo(f"      {result.remedy}")
            faults += 1
    raise click.exceptions.Exit(1 if faults else 0)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--no-secrets", is_flag=True, expose_value=False, hidden=True)
def backup(file: Path) -> None:
    """Write the database and waiting uploads, but no secret key, to the new FILE. The portal may be running."""
    load_django()
    from django.conf import settings
    from django.core.management import CommandError
    from django.db import Error as DatabaseError

    from portal.operations.backup import write_backup

    try:
        write_backup(file)
    except OSError as error:
        raise click.ClickException(f"Cannot write {file}: {error.strerror}.") from error
    except (CommandError, DatabaseError) as error:
        raise click.ClickException(str(error)) from error
    click.echo(
        f"Wrote {file}. The key to its credentials is not in it: keep {settings.CREDENTIAL_KEYS_FILE} elsewhere."
    )


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Load the backup FILE into a new database, SQLite or PostgreSQL. Stop the portal first."""
    load_django()
    stand_in_for_stopped_gateways()
    from django.conf import settings
    from django.core.management import CommandError
    from django.db import Error as DatabaseError

    from clusters.auth.rotation import count_unreadable
    from portal.operations import withdrawals
    from portal.operations.backup import restore_backup

    try:
        notes = restore_backup(file) + withdrawals.repeat()
    except (CommandError, DatabaseError, OSError) as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"Restored {file}.")
    for note in notes:
        click.echo(note)
    if unreadable := count_unreadable()[0]:
        click.echo(
            f"Stored credentials that cannot be decrypted: {unreadable}. Before you start the portal, put the site's "
            f"own key file at {settings.CREDENTIAL_KEYS_FILE}. Without it, their users have to sign in again."
        )


@click.command("rotate-key")
def rotate_key() -> None:
    """Encrypt users' credentials under a new key. If it is interrupted, run it again."""
    load_django()
    prepare_database()
    from clusters.auth.rotation import rotate

    _require_the_sites_own_keys()
    rotated, unreadable = rotate()
    click.echo(f"Credentials encrypted under the new key: {rotated}. The old key is gone.")
    if unreadable:
        click.echo(f"{unreadable} could not be decrypted. Their users will have to sign in again.")


@click.command("revoke-all")
@click.confirmation_option(
    prompt="Destroy every stored key and password, end every session, API token and terminal, cancel interactive and "
    "unsent jobs and continuations, and turn set-up lines and e-mail addresses off?"
)
def revoke_all() -> None:
    """After a theft. Users get new keys when they next sign in, and their jobs are followed again from then."""
    load_django()
    prepare_database()
    stand_in_for_stopped_gateways()
    from clusters.auth.rotation import rotate
    from clusters.models import Cluster, KeyStatus, Registration
    from portal.operations.lockdown import revoke_everything

    for each in Registration.objects.active():
        if each.has_password:
            click.echo(f"The portal held the password of {each}: its user must change it.")
        if (each.has_key or each.key_status == KeyStatus.NEEDS_CODE) and not each.key_expires_at:
            click.echo(f"The portal held a key that {each} installed: its user must take it off the cluster.")
    for registration in revoke_everything():
        click.echo(f"Could not reach authorized_keys of {registration}: remove its line that ends in “hpcportal”.")
    for cluster in Cluster.objects.exclude(certificate_authority={}):
        click.echo(f"The portal can use the certificate authority of {cluster.name}: replace its key or its token.")
    rotate()
    click.echo("Done. The key that encrypts credentials is a new one.")


@click.command()
def unblock() -> None:
    """Forget all failed sign-ins, which lifts every block."""
    load_django()
    prepare_database()
    from accounts.models import SignInAttempt

    click.echo(f"Forgot {SignInAttempt.objects.filter(has_failed=True).delete()[0]} failed sign-ins.")


def _require_the_sites_own_keys() -> None:
    """With the site's database but another data folder, a command would quietly work on keys that it has just made."""
    from django.conf import settings
    from django.db import Error as DatabaseError

    from clusters.auth.rotation import count_unreadable

    try:
        unreadable, total = count_unreadable()
    except DatabaseError:  # The command itself says what is wrong with the database.
        return
    if unreadable == total > 0:
        raise click.ClickException(
            f"{settings.CREDENTIAL_KEYS_FILE} decrypts none of this database's credentials. Check PORTAL_DATA_DIR."
        )
