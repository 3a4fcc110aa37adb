"""The `hpcportal` command. Django is loaded only by the subcommands that need it."""

import click

from portal.cli import cluster, operate, serve, site
from portal_client import cli

SECTIONS: dict[str, list[click.Command]] = {
    **cli.SECTIONS,
    "Commands for administrators": [
        serve.demo, serve.serve, serve.gateway, serve.worker, serve.beat, site.site, cluster.cluster, operate.doctor,
        operate.backup, operate.restore, operate.rotate_key, operate.revoke_all, operate.unblock, site.manage,
    ],
}  # fmt: skip

main = cli.Program(
    cli.PORTAL,
    "A web portal for HPC batch jobs, and its client. Settings are PORTAL_* environment variables.",
    SECTIONS,
)
