import json
from typing import BinaryIO

import click

from portal.cli.startup import load_django, prepare_database


@click.group()
def site() -> None:
    """Load or print the site file: clusters, queues and applications."""


@site.command("import")
@click.argument("file", type=click.File("rb"))
def import_(file: BinaryIO) -> None:
    """Load FILE. It can be repeated, and deletes nothing."""
    load_django()
    prepare_database()
    from clusters.site.file import SiteFileError, import_site
    from clusters.site.file.document import MAX_BYTES

    try:
        clusters = import_site(file.read(MAX_BYTES + 1))
    except SiteFileError as error:
        raise click.ClickException(f"{file.name}: {error}\nNothing was imported.") from error
    for cluster in clusters:
        click.echo(f"{cluster.name}: {cluster.queues.count()} queues, {cluster.applications.count()} applications")
        if not cluster.host_keys:
            click.echo("  It has no host key, so nobody can sign in yet. Use “Test connection” in the admin.")


@site.command()
def export() -> None:
    """Print the site as a file that `site import` reads."""
    load_django()
    prepare_database()
    from clusters.site.file import export_site

    click.echo(export_site(), nl=False)


@site.command()
def schema() -> None:
    """Print the site file's JSON Schema, with which an editor checks and completes it."""
    load_django()
    from clusters.site.file.schema import site_schema

    click.echo(json.dumps(site_schema(), indent=2))


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": []})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run one of Django's commands, such as createsuperuser."""
    load_django()
    from django.core.management import execute_from_command_line

    if arguments[:1] == ("createsuperuser",):
        prepare_database()
    execute_from_command_line(["hpcportal manage", *arguments])
