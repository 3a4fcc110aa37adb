"""The commands that keep running."""

import ipaddress
import os
import socket
from collections.abc import Callable

import click

from portal.cli.startup import load_django, prepare_database, require_a_server_system

PORT = click.IntRange(1, 65535)


@click.command()
@click.option("--port", type=PORT, default=8000, show_default=True)
def demo(port: int) -> None:
    """Serve the example site, with jobs that run on this machine."""
    require_a_server_system()
    from portal.environment import read

    folder = read("PORTAL_DATA_DIR") / "demo"
    # The demo runs users' code as this process's user, so it must never touch a real site's database or broker.
    for name in [name for name in os.environ if name.startswith("PORTAL_") and "LOG_LEVEL" not in name]:
        del os.environ[name]
    os.environ["PORTAL_DATA_DIR"] = str(folder)
    load_django("portal.demo.settings")
    prepare_database()
    from portal.demo import site

    link = site.set_up()
    _serve("127.0.0.1", port, lambda url: f"The demo is running. Open this link to sign in:\n\n    {url}{link}\n")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=PORT, default=8000, show_default=True)
def serve(host: str, port: int) -> None:
    """Serve the portal. Without PORTAL_BROKER_URL, run its worker too."""
    load_django()
    from django.conf import settings

    from portal.onboarding import first_run

    if not (settings.HTTPS or _is_loopback(host)):
        raise click.ClickException(
            f"Users' passwords would cross the network in plain text. To serve on {host}, set PORTAL_TLS_CERTIFICATE "
            "and PORTAL_TLS_KEY, or name your HTTPS proxy in PORTAL_TRUSTED_PROXIES."
        )
    prepare_database()
    link = first_run.link()
    invitation = "\nCreate its administrator at this link, which works once:\n\n    {url}{link}\n" if link else ""
    _serve(host, port, lambda url: f"hpcportal is at {url}/" + invitation.format(url=url, link=link))


@click.command()
def worker() -> None:
    """Stage, submit and poll the jobs of a production site."""
    _celery("worker", "--without-gossip", "--without-mingle", "--without-heartbeat")


@click.command()
def beat() -> None:
    """Wake the workers of a production site every second."""
    _celery("beat")


def _celery(*arguments: str) -> None:
    os.environ.setdefault("C_FORCE_ROOT", "1")  # Celery's fear is of pickle, which is not accepted here.
    load_django()
    from django.conf import settings

    from portal.celery import app

    if settings.EMBEDDED:
        raise click.ClickException("Set PORTAL_BROKER_URL. Without it, `hpcportal serve` does this work itself.")
    prepare_database()
    if arguments[0] == "worker":
        from portal.operations import lockdown

        lockdown.obey()
    click.echo(f"hpcportal {arguments[0]} is running.")
    app.start(["--quiet", *arguments])


def _serve(host: str, port: int, greeting: Callable[[str], str]) -> None:
    from django.conf import settings

    from portal.server import Server

    try:
        # Without listening, or whoever waits for the portal would take this for it.
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as trial:
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            trial.bind((host, port))
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {host} port {port}: {error.strerror}. Try --port.") from error
    name = settings.ALLOWED_HOSTS[0] if not _is_loopback(host) else f"[{host}]" if ":" in host else host
    if settings.TRUSTED_PROXIES:
        url = f"https://{settings.ALLOWED_HOSTS[0]}"
    else:
        url = f"{'https' if settings.TLS_CERTIFICATE else 'http'}://{name}:{port}"
    Server(host, port, lambda: click.echo(greeting(url))).run()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
