import sys
import tempfile
from pathlib import Path

import click
import pytest

from tests.campaign.campaign import run_campaign


@click.command()
@click.option("--jobs", default=1000, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--embedded", is_flag=True, help="One process on SQLite, instead of PostgreSQL, Redis and two workers.")
def main(jobs, seed, embedded):
    """Submit jobs while killing the portal's processes and servers and cutting SSH. Use the lab for nothing else."""
    folder = Path(tempfile.mkdtemp(prefix="hpcportal-campaign-"))
    click.echo(f"The logs are in {folder}")
    try:
        report = run_campaign(folder, jobs, seed, embedded)
    except pytest.skip.Exception as missing:
        raise click.ClickException(f"The campaign {missing.msg}") from missing
    click.echo(report)
    sys.exit(1 if report.wrongs or report.failed_logins else 0)


main(prog_name="./run campaign")
