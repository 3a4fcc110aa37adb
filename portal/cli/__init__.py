"""The `hpcportal` command. Django is loaded only by the subcommands that need it."""

import click

from portal.cli import cluster, operate, serve, site
from portal.client.commands import files, jobs, login, submit

SECTIONS: dict[str, list[click.Command]] = {
    "Commands for researchers": [
        login.login, submit.submit, jobs.jobs, jobs.logs, jobs.cancel, jobs.release, files.ls, files.get, files.put,
        login.logout,
    ],
    "Commands for administrators": [
        serve.demo, serve.serve, serve.worker, serve.beat, site.site, cluster.cluster, operate.doctor, operate.backup,
        operate.restore, operate.rotate_key, operate.revoke_all, operate.unblock, site.manage,
    ],
}  # fmt: skip


class InSections(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(str(each.name), each.get_short_help_str(limit=120)) for each in commands])


@click.group(
    cls=InSections,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="hpcportal")
def main() -> None:
    """A web portal for HPC batch jobs, and its client. Settings are PORTAL_* environment variables."""
