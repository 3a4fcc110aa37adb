"""The `hpcportal` command. Django is loaded only by the subcommands that need it."""

import click

from portal.cli import cluster, operate, serve, site


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hpcportal")
def main() -> None:
    """A web portal for HPC batch jobs. Settings are PORTAL_* environment variables."""


for subcommand in (serve.demo, serve.serve, serve.worker, serve.beat, site.site, site.manage, cluster.cluster):
    main.add_command(subcommand)
for subcommand in (
    operate.doctor,
    operate.backup,
    operate.restore,
    operate.rotate_key,
    operate.revoke_all,
    operate.unblock,
):
    main.add_command(subcommand)
