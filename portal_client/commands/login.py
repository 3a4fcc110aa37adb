import os
import socket
import sys
import time

import click

from portal_client import session
from portal_client.api import Api, Json
from portal_client.commands.common import Command, cluster_option
from portal_client.dialogue import answers_to
from portal_client.display import plain, say
from portal_client.errors import Failure, Refused
from portal_client.storage import saved_login

CODE_LASTS_SECONDS = 20
WAYS_THAT_END = {
    "password": "The portal has no key on this cluster, so it follows your jobs for up to 12 hours after each login.",
    "connection": "The portal follows your jobs on the connection that you have opened. If it is lost, log in again.",
}


@click.command(cls=Command)
@click.argument("url", required=False, envvar="PORTAL_URL")
@cluster_option
@click.option("--user", "-u", help="Your login on the cluster.")
@click.option("--code", default="", help="A one-time code. Without it, you are asked what the cluster asks.")
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")
@click.option(
    "--with-token", is_flag=True, help="Paste or pipe a token from the page “Sessions and API tokens” instead."
)
@click.option("--install-key/--no-install-key", default=True, help="Let the portal add its key on the cluster.")
@click.option(
    "--ca-file",
    envvar="PORTAL_CA_FILE",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True),
    help="The certificate of your site's own authority.",
)
def login(
    url: str | None,
    cluster: str | None,
    user: str | None,
    code: str,
    password_stdin: bool,
    with_token: bool,
    install_key: bool,
    ca_file: str | None,
) -> None:
    """Sign in to a portal, and save a token.

    It asks for what is missing. The password is not saved.
    """
    may_ask = not password_stdin and (not with_token or sys.stdin.isatty())
    url = url or saved_login().read().get("url") or _ask("Portal's address", "URL", may_ask)
    ca_file = ca_file or session.saved_for(url).get("ca_file")
    api = Api(url, ca_file=ca_file)
    if with_token:
        token = _secret("Token", from_stdin=not may_ask).strip()
        Api(url, token, ca_file).get("clusters/")
    else:
        cluster = _cluster(api, cluster, may_ask)
        body = {
            "cluster": cluster,
            "username": user or _ask(f"Login on {plain(cluster)}", "--user", may_ask),
            "password": _secret("Password", from_stdin=password_stdin),
            "install_key": install_key,
            "name": f"Client on {socket.gethostname()}"[:100],
        }
        answer = _sign_in(api, body, code, may_ask)
        token = answer["token"]
        if install_key and (warning := WAYS_THAT_END.get(answer.get("way", ""))):
            say(warning)
    saved_login().write(url=api.url, token=token, cluster=cluster, ca_file=ca_file)
    say(f"Signed in to {api.url}. The token is in {saved_login().file}.")
    if os.environ.get("PORTAL_TOKEN"):
        say("PORTAL_TOKEN is set, and is used instead until you unset it.")


@click.command(cls=Command)
def logout() -> None:
    """Revoke the saved token, and forget it."""
    saved = saved_login().read()
    if not saved.get("token"):
        say("No token is saved.")
        return
    token = saved.pop("token")
    saved_login().write(**saved)
    try:
        Api(saved["url"], token, saved.get("ca_file")).call("DELETE", "tokens/")
    except Failure as error:
        if not (isinstance(error, Refused) and error.status == 401):
            raise Failure(
                f"{error.message}\nThe token is forgotten here. Revoke it on the page “Sessions and API tokens”."
            ) from error
    say(f"Signed out of {saved['url']}.")


def _sign_in(api: Api, body: Json, code: str, may_ask: bool) -> Json:
    try:
        answer = _in_turn(api, body | ({"interactive": True} if may_ask else {}), code, may_ask)
    except Refused as error:
        if code or may_ask or error.status != 400 or list(error.body) != ["code"]:
            raise
        raise Failure("One-time code is needed. Give --code.") from error
    del body["password"]
    while "token" not in answer:
        answer = api.call(
            "POST", "tokens/", json=body | {"dialogue": answer["dialogue"], "answers": answers_to(answer)}
        )
    return answer


def _in_turn(api: Api, body: Json, code: str, may_ask: bool) -> Json:
    """The portal keeps a place in line for whoever comes back when it says."""
    while True:
        try:
            return dict(api.call("POST", "tokens/", json=body | {"code": code}))
        except Refused as error:
            seconds = error.retry_after
            is_stale = bool(code) and seconds > CODE_LASTS_SECONDS
            if error.status != 429 or not seconds or (is_stale and not may_ask):
                raise
            say(f"{plain(str(error.body.get('detail')))} Waiting for your turn ...")
        time.sleep(seconds)
        code = "" if is_stale else code  # The cluster will ask for another.


def _cluster(api: Api, name: str | None, may_ask: bool) -> str:
    names: list[str] = [cluster["name"] for cluster in api.get("tokens/")["clusters"]]
    if name in names or (not name and len(names) == 1):
        return name or names[0]
    if not names:
        raise Failure("This portal has no cluster yet. With a local account, use --with-token.")
    if name or not may_ask:
        raise Failure(f"Choose with --cluster among: {', '.join(names)}.")
    return str(click.prompt("Cluster", type=click.Choice([*map(plain, names)]), err=True))


def _ask(question: str, option: str, may_ask: bool) -> str:
    if not may_ask:
        raise Failure(f"{question} is needed. Give {option}.")
    return str(click.prompt(question, err=True))


def _secret(name: str, *, from_stdin: bool) -> str:
    secret = sys.stdin.readline().rstrip("\r\n") if from_stdin else str(click.prompt(name, hide_input=True, err=True))
    if not secret:
        raise Failure(f"The {name.lower()} is empty.")
    return secret
