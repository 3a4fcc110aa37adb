import sys
from contextlib import closing
from typing import TYPE_CHECKING, BinaryIO

import click

from portal.cli.startup import load_django, prepare_database

if TYPE_CHECKING:
    from clusters.logins import Login
    from clusters.models import Cluster
    from clusters.transport.login import Credential


@click.group()
def cluster() -> None:
    """Add a cluster from its host name."""


@cluster.command()
@click.argument("name")
@click.option("--host", required=True, help="The login node.")
@click.option("--port", type=click.IntRange(1, 65535), default=22, show_default=True)
@click.option("--user", required=True, help="An ordinary login there. Its credential is not stored.")
@click.option("--identity", type=click.File("rb"), help="A private key, instead of a password.")
@click.option("--code", default="", help="A one-time code, if the cluster asks for one.")
@click.option("--scheduler", default="", help="Where a host has several, or `direct` where it has none.")
@click.option("--prologue", default="", help="Bash that makes the scheduler's commands available.")
@click.option("--password-stdin", is_flag=True, help="Read the password, or the key's passphrase, from standard input.")
@click.option("--accept-host-key", is_flag=True, help="Pin a new cluster's host key without asking.")
@click.option("--test-job/--no-test-job", default=None, help="Prove that the nodes see the stage root.  [default: ask]")
def add(
    name: str,
    host: str,
    port: int,
    user: str,
    identity: BinaryIO | None,
    code: str,
    scheduler: str,
    prologue: str,
    password_stdin: bool,
    accept_host_key: bool,
    test_job: bool | None,
) -> None:
    """Find the scheduler, queues and stage root of a cluster, and save it as NAME.

    Repeating it shows what has changed, and keeps what administrators have edited.
    """
    load_django()
    prepare_database()
    from accounts.problems import Problem
    from accounts.throttle import Visitor
    from clusters import discovery, reconciling
    from clusters.logins import try_login

    try:
        target = discovery.cluster_at(name, host, port)
        target.scheduler = scheduler or target.scheduler
        target.command_prologue = prologue or target.command_prologue
        _validate(target)
        target.host_keys = target.host_keys or _confirmed(discovery.host_key_of(target), host, accept_host_key)
        login = try_login(
            target, _credential(user, identity, code, password_stdin), Visitor("command line", is_known=True)
        )
        with closing(login.connection):
            found = discovery.discover(login)
            changes = reconciling.apply(target, found)
            click.echo(f"{name} runs {target.adapter.title} {found.version}. Jobs are staged in {target.stage_root}.")
            click.echo("\n".join(changes) or "Nothing has changed.")
            if test_job or (test_job is None and sys.stdin.isatty() and click.confirm("Run a test job?", default=True)):
                _test(login)
    except Problem as problem:
        hint = " The option is --scheduler." if problem.code == "several_schedulers" else ""
        raise click.ClickException(problem.message + hint) from problem


def _validate(target: "Cluster") -> None:
    from django.core.exceptions import ValidationError

    from clusters.schedulers.registry import SCHEDULERS

    if target.scheduler and target.scheduler not in SCHEDULERS:
        raise click.BadParameter(f"choose among {', '.join(SCHEDULERS)}.", param_hint="--scheduler")
    try:
        target.clean_fields(exclude=["scheduler"])
    except ValidationError as error:
        raise click.UsageError(" ".join(f"{name}: {texts[0]}" for name, texts in error.message_dict.items())) from error


def _confirmed(host_key: str, host: str, accept: bool) -> str:
    from clusters.transport.keys import fingerprint

    click.echo(f"The {host_key.split()[0]} host key of {host} is {fingerprint(host_key)}")
    if not accept and not sys.stdin.isatty():
        raise click.ClickException("Check that fingerprint, then repeat with --accept-host-key.")
    if not accept:
        click.confirm("Is that the fingerprint that the centre publishes?", abort=True)
    return host_key


def _credential(user: str, identity: BinaryIO | None, code: str, password_stdin: bool) -> "Credential":
    from clusters.transport.keys import is_locked, unlock_private_key
    from clusters.transport.login import Credential

    def secret(prompt: str) -> str:
        return sys.stdin.readline().rstrip("\r\n") if password_stdin else str(click.prompt(prompt, hide_input=True))

    if identity is None:
        password = secret(f"Password of {user}")
        if not password:
            raise click.ClickException("The password is empty.")
        return Credential(user, password, code)
    key = identity.read()
    try:
        passphrase = secret(f"Passphrase of {identity.name}") if is_locked(key) else ""
        return Credential(user, private_key=unlock_private_key(key, passphrase))
    except ValueError as error:
        raise click.ClickException(
            f"{identity.name} is not an OpenSSH private key, or its passphrase is wrong."
        ) from error


def _test(login: "Login") -> None:
    from jobs.sending import node_check

    application = login.cluster.applications.first()
    if application is None:
        raise click.ClickException("There is no queue to run a test job in.")
    click.echo("Waiting for the test job ...")
    click.echo(node_check.run(login, application), nl=False)
