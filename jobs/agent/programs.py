"""What the agent leads to: a program that it starts, or a port that the user's job has."""

import asyncio
import errno
import os
import signal
import socket
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import List, Optional, Tuple, Union

from jobs.agent.faults import EXIT_CODES, Fault
from jobs.agent.isolation import isolate, socket_behind
from jobs.agent.listening import address_of, family_of
from jobs.agent.streams import CHUNK

SECONDS_WITHOUT_ITS_PORT = SECONDS_TO_CONNECT = 60
ISOLATED_ADDRESS = ("127.0.0.1", 8000)

Connection = Tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Program:
    """One that the agent starts."""

    def __init__(self, folder: Path, command: List[str], has_socket: bool) -> None:
        _check_home()
        self._socket = str(folder / "socket") if has_socket else ""
        self._door, theirs = socket.socketpair()
        place = {"PORTAL_APP_HOST": ISOLATED_ADDRESS[0], "PORTAL_APP_PORT": str(ISOLATED_ADDRESS[1])}
        os.environ.update({"PORTAL_APP_SOCKET": self._socket} if has_socket else place, PORTAL_APP_DIR=str(folder))
        self._pid = os.fork()
        if not self._pid:
            try:
                self._door.close()
                if not has_socket:
                    isolate(theirs)
                signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and so would all that follows.
                os.execvp(command[0], command)
            except OSError as error:
                print("hpcportal: no network namespace could be made:", error, file=sys.stderr, flush=True)
            finally:
                os._exit(EXIT_CODES["no_isolation"])
        theirs.close()

    async def connect(self) -> Connection:
        if self._socket:
            return await _connected(socket.socket(socket.AF_UNIX), self._socket)
        return await _connected(socket_behind(self._door), ISOLATED_ADDRESS)

    def exit_code(self) -> Optional[int]:
        while True:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == self._pid:
                return os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
            if not pid:
                return None


class OwnPort:
    """One on which the user's job listens by itself."""

    def __init__(self, port: int) -> None:
        self._port, self._seen_at = port, time.monotonic()

    async def connect(self) -> Connection:
        address = address_of(os.getuid(), self._port)  # Each time, since another user may have the port by now.
        if not address:
            raise ConnectionRefusedError
        return await _connected(socket.socket(family_of(address)), (address, self._port))

    def exit_code(self) -> Optional[int]:
        if time.monotonic() - self._seen_at > SECONDS_WITHOUT_ITS_PORT:
            if not address_of(os.getuid(), self._port):
                return 0
            self._seen_at = time.monotonic()
        return None


async def _connected(sock: socket.socket, address: Union[str, Tuple[str, int]]) -> Connection:
    try:
        sock.setblocking(False)
        if isinstance(address, str):
            await _connect_in_turn(sock, address)
        else:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_event_loop().sock_connect(sock, address)
    except BaseException:
        sock.close()
        raise
    return await asyncio.open_connection(sock=sock, limit=CHUNK)


async def _connect_in_turn(sock: socket.socket, path: str) -> None:
    """While a Unix socket's backlog is full, asyncio would take its refusal for a connection."""
    deadline, pause = time.monotonic() + SECONDS_TO_CONNECT, 0.002
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return sock.connect(path)
        await asyncio.sleep(pause)
        pause = min(2 * pause, 0.1)
    raise TimeoutError


def _check_home() -> None:
    """A program that cannot write its settings would start, and then fail in ways that tell nothing."""
    try:
        with tempfile.TemporaryFile(dir=str(Path.home()), buffering=0) as file:
            file.write(os.urandom(2**16))
            file.write(b".")
            os.fsync(file.fileno())
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Fault("home_full", error) from error
