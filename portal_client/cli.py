"""The `hpcportal` command, with the researchers' subcommands. The portal's package adds the administrators'."""

from importlib.metadata import Distribution, distributions

import click

from portal_client.commands import (
    actions,
    ask,
    budget,
    files,
    jobs,
    launch,
    login,
    pipelines,
    rerun,
    results,
    shared,
    sharing,
    submit,
    templates,
)
from portal_client.display import say

PORTAL, CLIENT = "hpcportal", "hpcportal-client"
SECTIONS: dict[str, list[click.Command]] = {
    "Commands for researchers": [
        login.login, submit.submit, jobs.jobs, jobs.logs, results.results, rerun.retry, rerun.continue_job, rerun.again,
        actions.cancel, actions.hold, actions.release, actions.tag, actions.remove, templates.templates,
        pipelines.pipelines, pipelines.resume, launch.launch, launch.open_session, files.ls, files.get, files.put,
        sharing.share, sharing.unshare, shared.shared, ask.ask, budget.budget, login.logout,
    ],
}  # fmt: skip


class Program(click.Group):
    def __init__(self, package: str, description: str, sections: dict[str, list[click.Command]]) -> None:
        super().__init__(
            "hpcportal",
            [command for commands in sections.values() for command in commands],
            help=description,
            callback=_warn_if_both_are_installed,
            context_settings={"help_option_names": ["-h", "--help"]},
        )
        self._sections = sections
        click.version_option(package_name=package)(self)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in self._sections.items():
            with formatter.section(title):
                formatter.write_dl([(str(each.name), each.get_short_help_str(limit=120)) for each in commands])


def main() -> None:
    """Installed over the portal's command, this one must not hide the administrators' subcommands."""
    if portal := _installed(PORTAL):
        portal.entry_points["hpcportal"].load()()
    else:
        Program(CLIENT, "Submits HPC jobs and moves files through a portal.", SECTIONS)()


def _warn_if_both_are_installed() -> None:
    # pip cannot be told that two packages conflict, and removes a shared file with either.
    if _installed(CLIENT) and _installed(PORTAL):
        say(
            f"Warning: {PORTAL} includes {CLIENT}, and removing either would remove this command. "
            "Uninstall both, then install only one."
        )


def _installed(package: str) -> Distribution | None:
    return next(iter(distributions(name=package)), None)
