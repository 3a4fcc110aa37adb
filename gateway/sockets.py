"""How a gateway is reached, and why nothing but the portal can reach it.

On one machine it is a Unix socket in a folder of the portal's own. Between machines it is TLS, in which each side shows
a certificate whose key is derived from the site's secret key.
"""

import os
import socket
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings
from django.utils.crypto import salted_hmac

ON_THIS_MACHINE = "this machine"
TLS_NAME = "hpcportal-gateway"
SECONDS_TO_CONNECT = 5
SECONDS_TO_NOTICE_A_DEAD_HOST = 30


def dial(address: str) -> socket.socket:
    """Still without TLS. Raises OSError."""
    if address != ON_THIS_MACHINE:
        return tuned(socket.create_connection(_host_and_port(address), SECONDS_TO_CONNECT))
    sock = socket.socket(socket.AF_UNIX)
    sock.settimeout(SECONDS_TO_CONNECT)
    try:
        with _socket_file() as file:
            sock.connect(file)
    except OSError:
        sock.close()
        raise
    return sock


def listen(address: str) -> socket.socket:
    """Raises OSError."""
    if address != ON_THIS_MACHINE:
        host, port = _host_and_port(address)
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    with _socket_file() as file:
        Path(file).unlink(missing_ok=True)
        return socket.create_server(file, family=socket.AF_UNIX, backlog=1024)


def tuned(sock: socket.socket) -> socket.socket:
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option in (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL):
        sock.setsockopt(socket.IPPROTO_TCP, option, SECONDS_TO_NOTICE_A_DEAD_HOST // 3)
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 2)
    return sock


def secured(sock: socket.socket, *, is_server: bool) -> socket.socket:
    """Raises OSError if the other side does not have the site's secret key."""
    if sock.family == socket.AF_UNIX:
        return sock
    sock.settimeout(SECONDS_TO_CONNECT)
    name = None if is_server else TLS_NAME
    return tls(is_server=is_server).wrap_socket(sock, server_side=is_server, server_hostname=name)


@cache
def tls(*, is_server: bool) -> ssl.SSLContext:
    key = Ed25519PrivateKey.from_private_bytes(salted_hmac("gateway", "key", algorithm="sha256").digest())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, TLS_NAME)])
    always = datetime(2000, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
    # Ed25519 signs without chance, so every process arrives at the same certificate.
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *always)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(TLS_NAME)]), critical=False)
    certificate = builder.sign(key, None).public_bytes(pem := serialization.Encoding.PEM)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if is_server else ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version, context.verify_mode = ssl.TLSVersion.TLSv1_3, ssl.CERT_REQUIRED
    context.load_verify_locations(cadata=certificate.decode())
    if is_server:
        context.num_tickets = 0  # A ticket would make a wire seem to have news.
    with tempfile.NamedTemporaryFile(dir=folder()) as file:  # `ssl` reads a key only from a file.
        file.write(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()) + certificate
        )
        file.flush()
        context.load_cert_chain(file.name)
    return context


def folder() -> Path:
    path: Path = settings.DATA_DIR / "gateway"
    path.mkdir(mode=0o700, exist_ok=True)
    return path


@contextmanager
def _socket_file() -> Iterator[str]:
    """By way of a descriptor, since a socket's path may have only 107 bytes."""
    descriptor = os.open(settings.DATA_DIR / "gateway", os.O_PATH)
    try:
        yield f"/proc/self/fd/{descriptor}/socket"
    finally:
        os.close(descriptor)


def _host_and_port(address: str) -> tuple[str, int]:
    parts = urlsplit(f"//{address}")
    return parts.hostname or "", parts.port or 0
