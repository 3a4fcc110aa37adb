import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from portal.cli.startup import load_django, prepare_database, stand_in_for_stopped_gateways

if TYPE_CHECKING:
    from clusters.auth.logins import Login
    from clusters.models import Cluster
    from clusters.transport.login import Credential

KEYS_QUESTION = (
    "To follow jobs for 90 days, the portal can install an SSH key for each user.\n"
    "It logs in without the password or any second factor. Does the site's policy allow that?"
)
PUSH_QUESTION = "Does a login with a password have to be approved on a phone?"


@click.group()
def cluster() -> None:
    """Add a cluster from its host name."""


@cluster.command()
@click.argument("name")
@click.option("--host", required=True, help="The login node.")
@click.option("--port", type=click.IntRange(1, 65535), default=22, show_default=True)
@click.option("--user", required=True, help="An ordinary login there. Its credential is not stored.")
@click.option(
    "--identity", type=click.File("rb"), help="A private key. As with ssh, a -cert.pub beside it is used too."
)
@click.option("--code", default="", help="A one-time code. At a terminal, it is asked for when the cluster wants it.")
@click.option("--scheduler", default="", help="Where a host has several, or `direct` where it has none.")
@click.option("--prologue", default="", help="Bash that makes the scheduler's commands available.")
@click.option("--password-stdin", is_flag=True, help="Read the password, or the key's passphrase, from standard input.")
@click.option("--accept-host-key", is_flag=True, help="Pin a new cluster's host key without asking.")
@click.option(
    "--allow-keys/--no-allow-keys",
    default=None,
    help="Whether the site's policy lets the portal install SSH keys, which bypass any second factor.  [default: ask]",
)
@click.option("--push/--no-push", default=None, help="Whether logins are approved on a phone.  [default: ask]")
@click.option("--same-logins-as", metavar="CLUSTER", help="One login is one person on both clusters.  [default: ask]")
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
    allow_keys: bool | None,
    push: bool | None,
    same_logins_as: str | None,
    test_job: bool | None,
) -> None:
    """Find the scheduler, queues and stage root of a cluster, and save it as NAME.

    Repeating it shows what has changed, and keeps what administrators have edited.
    """
    load_django()
    prepare_database()
    stand_in_for_stopped_gateways()
    from clusters.auth import realms
    from clusters.site import discovery, reconciling
    from common.problems import Problem

    try:
        target = discovery.cluster_at(name, host, port)
        target.scheduler = scheduler or target.scheduler
        target.command_prologue = prologue or target.command_prologue
        _validate(target)
        target.host_keys = target.host_keys or _confirmed(discovery.host_key_of(target), host, accept_host_key)
        may_ask, allowed_keys = target.pk is None and _at_a_terminal() and not password_stdin, target.allows_keys
        target.allows_keys = _answer(allow_keys, target.allows_keys, KEYS_QUESTION, may_ask)
        target.sends_push = _answer(push, target.sends_push, PUSH_QUESTION, may_ask)
        sibling = _sibling(name, same_logins_as, may_ask)
        credential = _credential(user, identity, code, password_stdin)
        login = _log_in(target, credential, may_ask=_at_a_terminal() and not password_stdin)
        target.keys_after_code |= target.allows_keys and not allowed_keys and login.connection.admission.used_code
        with closing(login.connection):
            found = discovery.discover(login)
            changes = reconciling.apply(target, found)
            if sibling:
                realms.share(target, sibling)
            click.echo(f"{name} runs {target.adapter.title} {found.version}. Jobs are staged in {target.stage_root}.")
            click.echo(discovery.how_users_log_in(login))
            click.echo("\n".join(changes) or "Nothing has changed.")
            if not target.allows_keys and allow_keys is None and not may_ask:
                click.echo("The portal installs no SSH keys here. If the site's policy allows them, give --allow-keys.")
            if test_job or (test_job is None and _at_a_terminal() and click.confirm("Run a test job?", default=True)):
                _test(login)
    except Problem as problem:
        option = {"several_schedulers": "--scheduler", "keys_only": "--identity"}.get(problem.code)
        hint = f" The option is {option}." if option else ""
        raise click.ClickException(problem.message + hint) from problem


def _at_a_terminal() -> bool:
    return sys.stdin.isatty()


def _answer(given: bool | None, present: bool, question: str, may_ask: bool) -> bool:
    if given is not None:
        return given
    return click.confirm(question, default=None) if may_ask else present


def _sibling(name: str, wanted: str | None, may_ask: bool) -> "Cluster | None":
    from clusters.models import Cluster

    others = {each.name: each for each in Cluster.objects.filter(is_local=False).exclude(name=name)}
    if wanted is None and may_ask and others:
        question = f"On which of {', '.join(others)} is the same login the same person? Leave it empty for none"
        wanted = click.prompt(question, "", type=click.Choice(["", *others]), show_choices=False, show_default=False)
    if wanted and wanted not in others:
        raise click.BadParameter(f"there is no other cluster named {wanted}.", param_hint="--same-logins-as")
    return others.get(wanted or "")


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
    if not accept and not _at_a_terminal():
        raise click.ClickException("Check that fingerprint, then repeat with --accept-host-key.")
    if not accept:
        click.confirm("Is that the fingerprint that the centre publishes?", abort=True)
    return host_key


def _credential(user: str, identity: BinaryIO | None, code: str, password_stdin: bool) -> "Credential":
    from clusters.transport.certificates import Certificate
    from clusters.transport.keys import Key, is_locked, unlock_private_key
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
        private_key = unlock_private_key(key, passphrase)
    except ValueError as error:
        raise click.ClickException(
            f"{identity.name} is not an OpenSSH private key, or its passphrase is wrong."
        ) from error
    file = Path(f"{identity.name}-cert.pub")
    try:
        certificate = Certificate.read(file.read_bytes()).text if file.exists() else ""
    except ValueError as error:
        raise click.ClickException(f"{file} is not a user's OpenSSH certificate.") from error
    return Credential(user, code=code, key=Key(private_key, certificate))


def _log_in(target: "Cluster", credential: "Credential", *, may_ask: bool) -> "Login":
    from accounts.visitors import Visitor
    from clusters.auth.dialogues import Asked, Turn
    from clusters.auth.logins import try_login
    from portal_client.dialogue import answers_to

    turn = Turn() if may_ask else None
    while True:
        try:
            return try_login(target, credential, Visitor.owner_of(target.account_of(credential.login)), turn)
        except Asked as asked:
            turn = Turn(asked.ticket, tuple(answers_to(asdict(asked.question))))


def _test(login: "Login") -> None:
    from jobs.submitting import node_check

    application = login.cluster.applications.first()
    if application is None:
        raise click.ClickException("There is no queue to run a test job in.")
    click.echo("Waiting for the test job ...")
    click.echo(node_check.run(login, application), nl=False)
