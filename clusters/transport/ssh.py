"""Bash on a cluster's login node, as the user."""

import base64
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import paramiko

from clusters.transport.connection import Admission
from clusters.transport.errors import SessionRefused, TransportError, Unreachable
from clusters.transport.handshake import (
    CONNECT_TIMEOUT,
    LOGIN_TIMEOUT,
    Endpoint,
    check_host_key,
    host_key_of,
    network_errors,
    open_transport,
    watchdog,
)
from clusters.transport.login import Authenticator
from clusters.transport.mended_paramiko import Transport
from clusters.transport.sessions import DirectConnection
from clusters.transport.ssh_pty import WINDOW, SSHPty
from clusters.transport.terminal import TERM, Size

CHUNK = 2**18
PACKET = 2**15
KEEPALIVE_SECONDS = 60
PATIENCE_WITH_THE_ONLY_WAY_IN = 60.0
# sshd starts to drop connections when ten are waiting to log in. People are slow, so two places are kept from them.
_handshakes: defaultdict[tuple[str, int], threading.Semaphore] = defaultdict(lambda: threading.Semaphore(8))
_typed_logins: defaultdict[tuple[str, int], threading.Semaphore] = defaultdict(lambda: threading.Semaphore(6))


def scan_host_key(endpoint: Endpoint, for_jump_host: Authenticator | None = None) -> str:
    """The key that the host shows. Only a jump host, which must be pinned already, gets a credential."""
    with ExitStack() as opened:
        jump = None
        if endpoint.jump and for_jump_host:
            jump = _open_pinned(endpoint.jump, None, opened)
            with network_errors():
                for_jump_host.authenticate(jump, endpoint.jump.host)
        return host_key_of(opened.enter_context(open_transport(endpoint, jump)))


class SSHConnection(DirectConnection):
    keeps_a_spare = True

    def __init__(self, endpoint: Endpoint, authenticator: Authenticator, prologue: str = "") -> None:
        super().__init__(prologue)
        self._hosts: list[tuple[str, int, str]] = []
        transport = None
        with _handshake_slot(endpoint.hops[0], is_typed=authenticator.is_typed), ExitStack() as opened:
            for hop in endpoint.hops:
                transport = _open_pinned(hop, transport, opened)
                self._hosts.append((hop.host, hop.port, host_key_of(transport)))
                with network_errors():
                    authenticator.authenticate(transport, hop.host)
            self._opened = opened.pop_all()
        assert transport
        self._transport = transport
        self._transport.set_keepalive(KEEPALIVE_SECONDS)
        self._sessions: list[paramiko.Channel] = []
        self._had_sessions_at = time.monotonic()
        found = re.search(r"OpenSSH_(\d+)\.(\d+)", transport.remote_version)
        version = (int(found[1]), int(found[2])) if found else (0, 0)
        how = authenticator.takes_keys, authenticator.used_code, bool(authenticator.password)
        self.admission = Admission(authenticator.login, time.time(), *how, version)

    @property
    def is_open(self) -> bool:
        return self._transport.is_active()

    def leads_to(self, endpoint: Endpoint) -> bool:
        """Whether a new login would go the same way, and would still trust the hosts that this one has met."""
        return len(self._hosts) == len(endpoint.hops) and all(
            (host, port) == (hop.host, hop.port) and key in hop.host_keys
            for (host, port, key), hop in zip(self._hosts, endpoint.hops, strict=True)
        )

    @property
    def seconds_without_sessions(self) -> float:
        if not all(channel.closed for channel in self._sessions):
            self._had_sessions_at = time.monotonic()
        return time.monotonic() - self._had_sessions_at

    def ask_jump_host(self, command: str) -> bytes:
        tunnel = self._transport.sock
        if isinstance(tunnel, paramiko.Channel):
            jump: Transport = tunnel.get_transport()  # type: ignore[assignment]
            with (
                suppress(OSError, EOFError, paramiko.SSHException),
                watchdog(jump, 2 * LOGIN_TIMEOUT),
                jump.open_session(timeout=CONNECT_TIMEOUT) as channel,
            ):
                channel.settimeout(CONNECT_TIMEOUT)
                channel.exec_command(command)
                channel.shutdown_write()
                return channel.makefile("rb").read(PACKET)
        return b""

    def start_bash(self, *, login: bool) -> "SSHChannel":
        try:
            with network_errors(), watchdog(self._transport, 2 * self._patience):
                channel = self._open_session(timeout=self._patience)
                channel.exec_command("bash -l -s" if login else "bash -s")
        except Unreachable:
            self.close()
            raise
        return SSHChannel(channel)

    def start_pty(self, script: str, size: Size, *, login: bool) -> SSHPty:
        # Standard input is the user's here. Any login shell, tcsh too, leaves base64 between apostrophes alone.
        decode = f'eval "$(echo {base64.b64encode(script.encode()).decode()} | base64 -d)"'
        with network_errors(), watchdog(self._transport, 2 * self._patience):
            channel = self._open_session(WINDOW, self._patience)
            try:
                channel.get_pty(TERM, *size)
            except paramiko.SSHException as error:
                raise TransportError("terminal_refused" if self.is_open else "connection_lost") from error
            channel.exec_command(f"exec bash {'-l' if login else ''} -c '{decode}'")
        return SSHPty(channel)

    def start_forwarding(self, host: str, port: int, timeout: float) -> "SSHChannel":
        try:
            channel = self._transport.open_channel("direct-tcpip", (host, port), ("127.0.0.1", 0), timeout=timeout)
        except (OSError, EOFError, paramiko.SSHException) as error:
            raise TransportError("no_tunnel" if self.is_open else "connection_lost") from error
        return SSHChannel(channel)

    def start_spare(self) -> "SSHChannel":
        with watchdog(self._transport, 2 * PATIENCE_WITH_THE_ONLY_WAY_IN):
            channel = self._open_session(timeout=PATIENCE_WITH_THE_ONLY_WAY_IN)
            channel.exec_command("bash -s")
        return SSHChannel(channel)

    def close(self) -> None:
        self._opened.close()
        super().close()

    @property
    def _patience(self) -> float:
        """A login node that is slow for a moment must not cost its users a connection that only they can open."""
        return PATIENCE_WITH_THE_ONLY_WAY_IN if self.is_irreplaceable else CONNECT_TIMEOUT

    def _open_session(self, window: int | None = None, timeout: float = CONNECT_TIMEOUT) -> paramiko.Channel:
        try:
            channel = self._transport.open_session(window, timeout=timeout)
        except paramiko.SSHException as error:
            if "Timeout" in str(error):
                raise TimeoutError from error
            if not self.is_open:
                raise
            raise SessionRefused from error
        with self._lock:
            self._sessions = [*(each for each in self._sessions if not each.closed), channel]
            self._had_sessions_at = time.monotonic()
        return channel


class SSHChannel:
    def __init__(self, channel: paramiko.Channel) -> None:
        self._channel = channel
        # Not `fileno()`: data that arrives while its pipe is being closed kills the whole transport.
        self._news = threading.Event()
        channel.in_buffer.set_event(self._news)
        channel.in_stderr_buffer.set_event(self._news)

    @property
    def is_open(self) -> bool:
        return not (self._channel.closed or self._channel.eof_received)

    def send(self, data: bytes, timeout: float) -> None:
        self._channel.settimeout(timeout)
        with _broken_pipe():
            # sendall copies what is left after each packet, which is slow for a large buffer.
            for start in range(0, len(data), 4 * PACKET):
                self._channel.sendall(data[start : start + 4 * PACKET])

    def close_input(self) -> None:
        with _broken_pipe():
            self._channel.shutdown_write()

    def receive(self, timeout: float) -> tuple[bytes, bytes] | None:
        channel, deadline = self._channel, time.monotonic() + timeout
        while True:
            self._news.clear()
            was_open = self.is_open
            with _broken_pipe():
                stdout = channel.recv(CHUNK) if channel.recv_ready() else b""
                stderr = channel.recv_stderr(CHUNK) if channel.recv_stderr_ready() else b""
            if stdout or stderr:
                return stdout, stderr
            if not was_open:
                return None
            remaining = deadline - time.monotonic()
            if remaining <= 0:
                raise TimeoutError
            self._news.wait(remaining)

    def close(self) -> None:
        with suppress(BrokenPipeError), _broken_pipe():
            self._channel.close()

    interrupt = close


def _open_pinned(endpoint: Endpoint, through: Transport | None, opened: ExitStack) -> Transport:
    transport = opened.enter_context(open_transport(endpoint, through))
    check_host_key(transport, endpoint)
    return transport


@contextmanager
def _handshake_slot(endpoint: Endpoint, *, is_typed: bool) -> Iterator[None]:
    with ExitStack() as held:
        for places in [_typed_logins] * is_typed + [_handshakes]:
            slots = places[endpoint.host, endpoint.port]
            if not slots.acquire(timeout=LOGIN_TIMEOUT):
                raise TransportError("many_logins")
            held.callback(slots.release)
        yield


@contextmanager
def _broken_pipe() -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise
    except (OSError, EOFError, paramiko.SSHException) as error:
        raise BrokenPipeError from error
