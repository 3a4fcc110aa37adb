"""The proxies' files in deploy/, run on loopback. Only names, addresses, ports and paths are swapped."""

import os
import socket
import ssl
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support import needs, processes
from tests.support.certificate import write_certificate
from tests.support.waiting import free_port, listens

DEPLOY = Path(__file__).parents[2] / "deploy"
HOST, APPS_DOMAIN = "portal.centre.test", "apps.centre.test"  # The tests' browser takes these to be loopback.
NAMES = {"portal.example.org": HOST, "example-apps.org": APPS_DOMAIN}

NGINX_CONF = """daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    gzip on;  # As on Debian.
    access_log off;
    {temporary_folders}
    include hpcportal.conf;
}}
"""
# No admin endpoint, no public authority, and no change to this machine's trust.
CADDY_OPTIONS = """{{
	admin off
	local_certs
	skip_install_trust
	default_bind 127.0.0.1
	http_port {http_port}
	https_port {port}
}}
"""


def swapped(text, swaps):
    for theirs, ours in swaps.items():
        assert theirs in text, theirs
        text = text.replace(theirs, str(ours))
    return text


def shipped_settings(**swaps):
    lines = swapped((DEPLOY / "systemd/hpcportal.env").read_text(), swaps).splitlines()
    return dict(line.split("=", 1) for line in lines if not line.startswith("#"))


@contextmanager
def production(folder):
    """A site with the shipped settings, on PostgreSQL and Redis. None of its own processes runs yet."""
    with processes.postgres() as database, processes.redis(folder) as broker:
        swaps = {
            "/var/lib/hpcportal": folder / "data",
            "portal.example.org": HOST,
            "postgres:///hpcportal": database.url,
            "redis://127.0.0.1:6379/0": broker.url,
        }
        with processes.Portal(folder, **shipped_settings(**swaps), PORTAL_APPS_DOMAIN=APPS_DOMAIN) as portal:
            yield portal


def start_services(portal):
    portal.gateway()
    portal.start("worker")
    portal.start("beat")
    portal.serve()


class Proxy:
    def __init__(self, folder, upstream_port):
        self.folder, self.upstream = folder, f"127.0.0.1:{upstream_port}"
        self.port, self.http_port = free_port(), free_port()
        self.url = f"https://{HOST}:{self.port}"
        self.tls = folder / "tls"
        self.tls.mkdir()
        for name, host in {"portal": HOST, "apps": f"*.{APPS_DOMAIN}"}.items():
            certificate, key = write_certificate(self.tls, host)
            certificate.rename(self.tls / f"{name}.crt")
            key.rename(self.tls / f"{name}.key")

    def client(self, host=HOST, source="127.0.0.1"):
        """It trusts only the certificate that is meant for that host."""
        trust = ssl.create_default_context(cafile=self.tls / ("portal.crt" if host == HOST else "apps.crt"))
        return httpx.Client(
            base_url=f"https://127.0.0.1:{self.port}",
            headers={"Host": f"{host}:{self.port}"},
            transport=httpx.HTTPTransport(verify=trust, local_address=source),
            event_hooks={"request": [lambda request: request.extensions.update(sni_hostname=host)]},
            timeout=60,
        )

    def nginx(self):
        swaps = NAMES | {
            "127.0.0.1:8000": self.upstream,
            "/etc/hpcportal/tls": self.tls,
            "/etc/nginx/snippets": self.folder,
            "listen 80": f"listen 127.0.0.1:{self.http_port}",
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "[::]:80": f"{_second_loopback()}:{self.http_port}",
            "[::]:443": f"{_second_loopback()}:{self.port}",
        }
        for name, own in {"hpcportal.conf": swaps, "hpcportal-proxy.conf": {}}.items():
            text = swapped((DEPLOY / "nginx" / name).read_text(), own | {"/var/log/nginx": self.folder})
            (self.folder / name).write_text(text)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (self.folder / "nginx.conf").write_text(NGINX_CONF.format(temporary_folders=temporary))
        return self._running([needs.nginx(), "-e", "stderr", "-p", self.folder, "-c", "nginx.conf"])

    def caddy(self):
        return self._caddy("Caddyfile", NAMES | {"127.0.0.1:8000": self.upstream, "/etc/hpcportal/tls": self.tls})

    def caddy_of_compose(self, environment, own_certificates):
        (own := self.folder / "own").mkdir()
        for name in own_certificates:
            (own / f"{name}.pem").write_text(
                "".join((self.tls / f"{name}.{end}").read_text() for end in ("crt", "key"))
            )
        return self._caddy("compose.Caddyfile", {"web:8000": self.upstream, "/own-certificates": own}, environment)

    def _caddy(self, name, swaps, environment=None):
        text = swapped((DEPLOY / "caddy" / name).read_text(), swaps)
        (self.folder / "Caddyfile").write_text(CADDY_OPTIONS.format(**vars(self)) + text)
        return self._running([needs.caddy(), "run", "--config", "Caddyfile"], environment)

    @contextmanager
    def _running(self, command, environment=None):
        environment = {"HOME": str(self.folder), "PATH": os.environ["PATH"]} | (environment or {})
        process = processes.Process(command, self.folder / "proxy.log", cwd=self.folder, env=environment)
        try:
            process.wait_until(lambda: listens(self.port) and listens(self.http_port))
            yield self
        finally:
            process.kill()


def _second_loopback():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return "127.0.0.2"
    return "[::1]"
