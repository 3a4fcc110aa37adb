"""The commands that keep running."""

import ipaddress
import os
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress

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
    """Serve the portal. Without PORTAL_BROKER_URL, run its worker and gateway too."""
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
@click.option("--address", default="", help="Which of PORTAL_GATEWAYS this is, if there are several.")
def gateway(address: str) -> None:
    """Hold the SSH connections and terminals of a production site."""
    load_django()
    from gateway import routing
    from portal.server import serve_gateway

    _require_production()
    known = routing.addresses()
    if address not in known and (address or len(known) > 1):
        raise click.BadParameter("give one of the addresses in PORTAL_GATEWAYS.", param_hint="--address")
    prepare_database()
    try:
        serve_gateway(address or known[0], lambda: click.echo("hpcportal gateway is running."))
    except BlockingIOError as error:
        raise click.ClickException("A gateway is running here already. For several, set PORTAL_GATEWAYS.") from error
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {address or known[0]}: {error.strerror}.") from error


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
    from portal.celery import app

    _require_production()
    prepare_database()
    click.echo(f"hpcportal {arguments[0]} is running.")
    app.start(["--quiet", *arguments])


def _require_production() -> None:
    from django.conf import settings

    if settings.EMBEDDED:
        raise click.ClickException("Set PORTAL_BROKER_URL. Without it, `hpcportal serve` does this work itself.")


def _serve(host: str, port: int, greeting: Callable[[str], str]) -> None:
    from django.conf import settings

    from portal.server import serve_pages

    try:
        # Not listening yet, or whoever waits for the portal would take it to be ready.
        listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {host} port {port}: {error.strerror}. Try --port.") from error
    name = settings.ALLOWED_HOSTS[0] if not _is_loopback(host) else f"[{host}]" if ":" in host else host
    if settings.TRUSTED_PROXIES:
        url = f"https://{settings.ALLOWED_HOSTS[0]}"
    else:
        url = f"{'https' if settings.TLS_CERTIFICATE else 'http'}://{name}:{port}"
    if not settings.EMBEDDED:
        threading.Thread(target=_look_for_gateways, daemon=True).start()
    try:
        serve_pages(listener, lambda: click.echo(greeting(url)))
    except ssl.SSLError as error:
        raise click.ClickException(f"PORTAL_TLS_CERTIFICATE or PORTAL_TLS_KEY is not usable: {error}") from error


def _look_for_gateways() -> None:
    """One that does not start soon is logged, with the remedy."""
    from gateway import reaching, routing

    for address in routing.addresses():
        with suppress(reaching.Down):
            reaching.dial(address).close()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
