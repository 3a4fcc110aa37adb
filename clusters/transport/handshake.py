"""Reach an SSH server and check that it is the pinned one."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import paramiko
from paramiko.ssh_exception import IncompatiblePeer

from clusters.transport.errors import HostKeyMismatch, Unreachable
from clusters.transport.keys import fingerprint
from clusters.transport.mended_paramiko import Transport

CONNECT_TIMEOUT = 10.0
LOGIN_TIMEOUT = 30.0
DEAD_PEER_MILLISECONDS = 60_000
FASTEST_CIPHER = "aes128-gcm@openssh.com"


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int
    host_keys: tuple[str, ...] = ()
    jump: "Endpoint | None" = None

    @property
    def hops(self) -> "list[Endpoint]":
        return [self.jump, self] if self.jump else [self]


def open_transport(endpoint: Endpoint, through: Transport | None = None) -> Transport:
    """A transport whose host key is yet to be checked."""
    with network_errors():
        address = (endpoint.host, endpoint.port)
        if through:
            transport = Transport(through.open_channel("direct-tcpip", address, ("", 0), timeout=CONNECT_TIMEOUT))
        else:
            transport = Transport(_open_socket(address))
    transport.banner_timeout = transport.handshake_timeout = CONNECT_TIMEOUT
    options = transport.get_security_options()
    options.ciphers = sorted(options.ciphers, key=lambda cipher: cipher != FASTEST_CIPHER)
    pinned = {key.split()[0] for key in endpoint.host_keys}
    options.key_types = sorted(options.key_types, key=lambda name: _key_type(name) not in pinned)
    try:
        with network_errors(), watchdog(transport, 2 * CONNECT_TIMEOUT):
            transport.start_client()
    except BaseException:
        transport.close()
        raise
    return transport


def host_key_of(transport: Transport) -> str:
    with network_errors():
        key = transport.get_remote_server_key()
    return f"{key.get_name()} {key.get_base64()}"


def check_host_key(transport: Transport, endpoint: Endpoint) -> None:
    shown = host_key_of(transport)
    if shown not in endpoint.host_keys:
        raise HostKeyMismatch("host_key_changed" if endpoint.host_keys else "host_key_missing", fingerprint(shown))


@contextmanager
def watchdog(transport: Transport, seconds: float) -> Iterator[None]:
    """Some of paramiko's waits have no timeout. Closing the transport ends them all."""
    timer = threading.Timer(seconds, transport.close)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def network_errors() -> Iterator[None]:
    try:
        yield
    except socket.gaierror as error:
        raise Unreachable("unknown_host") from error
    except (ConnectionRefusedError, paramiko.ChannelException) as error:
        raise Unreachable("connection_refused") from error
    except TimeoutError as error:
        raise Unreachable("timed_out") from error
    except IncompatiblePeer as error:
        raise Unreachable("server_too_old", str(error)) from error
    except (OSError, EOFError, paramiko.SSHException) as error:
        raise Unreachable("connection_lost", str(error)) from error


def _key_type(algorithm: str) -> str:
    return "ssh-rsa" if algorithm.startswith("rsa-sha2-") else algorithm


def _open_socket(address: tuple[str, int]) -> socket.socket:
    sock = socket.create_connection(address, CONNECT_TIMEOUT)
    # Without this the second of two commands in a row waits 50 ms for a delayed ACK.
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # paramiko would retry a blocked write for ever.
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, DEAD_PEER_MILLISECONDS)
    return sock
