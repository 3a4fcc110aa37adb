"""Starts the program where no other user can reach it, and lets the portal through to it, over TLS.

The TLS key is made on the node and never leaves it. The report tells the portal the certificate and the port. The
portal proves itself with a secret, of which only a digest is known here.
"""

import asyncio
import hashlib
import json
import os
import resource
import shutil
import signal
import socket
import sys
import tempfile
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, Dict, List, Set
from urllib.parse import unquote_to_bytes

from jobs.agent.entrance import new_identity, new_listener
from jobs.agent.faults import EXIT_CODES, Fault
from jobs.agent.processes import adopt_orphans, cpu_seconds, end_descendants
from jobs.agent.programs import OwnPort, Program
from jobs.agent.streams import CHUNK, IN_USE, OPEN, Link, Stream

SECRET_BYTES = 32
SECONDS_FOR_THE_SECRET = 10
BUSY_SHARE_OF_A_CPU = 0.1
LONGEST_TEMPORARY_FOLDER = 35  # A socket's path may have only 107 bytes.


class Agent:
    def __init__(self, settings: Dict[str, Any], folder: Path, command: List[str]) -> None:
        self._settings, self._used_at = settings, time.monotonic()
        self._tls, certificate = new_identity(folder)
        self._listener = new_listener(settings["is_on_login_node"])
        host = "127.0.0.1" if settings["is_on_login_node"] else socket.gethostname()
        self._report = {"host": host, "port": self._listener.getsockname()[1], "certificate": certificate}
        self._program = Program(folder, command, settings["has_socket"]) if command else OwnPort(settings["port"])
        self._tasks: Set[asyncio.Future[None]] = set()
        self._signal = 0

    async def run(self) -> int:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_event_loop().add_signal_handler(number, setattr, self, "_signal", number)
        for number in (signal.SIGUSR1, signal.SIGUSR2, signal.SIGXCPU):  # Schedulers' warnings.
            signal.signal(number, signal.SIG_IGN)
        serving = asyncio.ensure_future(self._serve())
        while not self._signal:
            was_ready, code = "is_ready" in self._report, self._program.exit_code()
            if code is not None and was_ready:
                return 1 if code in EXIT_CODES.values() else code
            if code and code in EXIT_CODES.values():
                return code
            if code is not None:
                raise Fault("ended_early", f"the program exited with {code}")
            if serving.done():
                serving.result()
            await asyncio.sleep(0.25)
        return 128 + self._signal

    async def _serve(self) -> None:
        """Only a fault ends it."""
        self._tell()
        deadline = time.monotonic() + self._settings["seconds_to_start"]
        while not await self._listens():
            if time.monotonic() > deadline:
                raise Fault("never_listened", "the program does not listen where it was told to")
            await asyncio.sleep(0.1)
        await asyncio.start_server(self._admit, sock=self._listener, ssl=self._tls, limit=CHUNK)
        self._report["is_ready"] = True
        self._tell()
        await (self._end_when_idle() if self._settings.get("idle_seconds") else asyncio.Future())

    async def _listens(self) -> bool:
        with suppress(OSError):
            (await self._program.connect())[1].close()
            return True
        return False

    async def _end_when_idle(self) -> None:
        limit, notice = self._settings["idle_seconds"], self._settings["notice_seconds"]
        pause, self._used_at = min(notice / 4, 15), time.monotonic()
        was_told, spent = False, cpu_seconds()
        while True:
            await asyncio.sleep(pause)
            earlier, spent = spent, cpu_seconds()
            if spent - earlier > BUSY_SHARE_OF_A_CPU * pause or await self._says_it_is_busy():
                self._used_at = time.monotonic()
            left = self._used_at + limit - time.monotonic()
            if left <= 0:
                raise Fault("idle", "the session is idle")
            if was_told or left <= notice:
                was_told = left <= notice
                with suppress(OSError):  # A full disk is no reason to end it.
                    self._tell(idle_in=left if was_told else None)

    async def _says_it_is_busy(self) -> bool:
        async def ask() -> bytes:
            reader, writer = await self._program.connect()
            with closing(writer):
                writer.write(f"GET {self._settings['busy_path']} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
                return await reader.read()

        with suppress(OSError, asyncio.TimeoutError):
            if self._settings["busy_path"]:
                return self._settings["busy_text"].encode() in await asyncio.wait_for(ask(), 10)
        return False

    def _tell(self, **more: object) -> None:
        text, file = json.dumps({**self._report, **more}), self._settings["report"]
        if file:
            draft = Path(f"{file}.new")
            draft.write_text(text)
            draft.chmod(0o600)
            draft.replace(file)
        elif "is_ready" in self._report:
            print(text, flush=True)

    async def _admit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, asyncio.TimeoutError):
            secret = await asyncio.wait_for(reader.readexactly(SECRET_BYTES), SECONDS_FOR_THE_SECRET)
            if hashlib.sha256(secret).hexdigest() == self._settings["digest"]:
                link, sock = Link(reader, writer), writer.get_extra_info("socket")
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                writer.write(b".")
                await link.run(partial(self._hear, link, sock))

    def _hear(self, link: Link, sock: socket.socket, number: int, kind: int) -> None:
        # bash's end of the link holds a small write back until the last one has been acknowledged.
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        if kind == IN_USE:
            self._used_at = time.monotonic()
        elif kind == OPEN:
            task = asyncio.ensure_future(self._join(link.accept(number)))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _join(self, stream: Stream) -> None:
        with closing(stream), suppress(OSError):
            reader, writer = await self._program.connect()
            answering = asyncio.ensure_future(_pass_back(reader, stream))
            with closing(writer), suppress(OSError):
                data = await stream.read()
                while data:
                    writer.write(data)
                    await writer.drain()
                    data = await stream.read()
            await answering


async def _pass_back(reader: asyncio.StreamReader, stream: Stream) -> None:
    with closing(stream), suppress(OSError):
        while not reader.at_eof():
            await stream.write(await reader.read(CHUNK))


def main() -> int:
    settings, command = json.loads(sys.argv[1]), sys.argv[2:]
    settings["report"] = os.fsdecode(unquote_to_bytes(settings.get("report", "")))  # Whatever the locale.
    temporary = tempfile.gettempdir()
    parent = temporary if len(os.fsencode(temporary)) <= LONGEST_TEMPORARY_FOLDER else "/tmp"
    folder = Path(tempfile.mkdtemp(prefix="hpcportal-", dir=parent))
    adopt_orphans()
    try:
        agent = Agent(settings, folder, command)
        resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
        loop = asyncio.new_event_loop()
        loop.set_exception_handler(lambda loop, context: None)  # Such as a stranger's handshake.
        asyncio.set_event_loop(loop)
        return loop.run_until_complete(agent.run())
    except Fault as fault:
        print("hpcportal:", fault, file=sys.stderr, flush=True)
        return fault.exit_code
    finally:
        with suppress(OSError):
            Path(settings["report"]).unlink()
        end_descendants()
        shutil.rmtree(str(folder), ignore_errors=True)


if __name__ == "__main__":
    os._exit(main())
