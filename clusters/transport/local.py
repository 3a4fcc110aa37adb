"""Bash on this machine, as the portal's own user. Only the demo allows it."""

import os
import selectors
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from clusters.transport.local_pty import LocalPty
from clusters.transport.sessions import DirectConnection
from clusters.transport.terminal import Size

CHUNK = 2**18
FOR_DOWNLOADS = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "PIP_INDEX_URL")
INHERITED = ("PATH", "LANG", "USER", "LOGNAME", "TMPDIR", *FOR_DOWNLOADS)


class LocalConnection(DirectConnection):
    def __init__(self, home: Path, prologue: str = "") -> None:
        super().__init__(prologue)
        self._home = home

    @property
    def is_open(self) -> bool:
        return True

    def start_bash(self, *, login: bool) -> "LocalChannel":
        return LocalChannel(["bash", "-l", "-s"] if login else ["bash", "-s"], self._home)

    def start_pty(self, script: str, size: Size, *, login: bool) -> LocalPty:
        return LocalPty(["bash", "-lc" if login else "-c", script], size, self._home, _environment(self._home))


def _environment(home: Path) -> dict[str, str]:
    return {name: os.environ[name] for name in INHERITED if name in os.environ} | {"HOME": str(home)}


class LocalChannel:
    def __init__(self, arguments: list[str], home: Path) -> None:
        environment, pipe = _environment(home), subprocess.PIPE
        self._process = subprocess.Popen(
            arguments, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, cwd=home, env=environment, process_group=0
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._input = self._process.stdin
        self._outputs = (self._process.stdout, self._process.stderr)
        os.set_blocking(self._input.fileno(), False)
        self._writable, self._readable = selectors.PollSelector(), selectors.PollSelector()
        self._writable.register(self._input, selectors.EVENT_WRITE)
        for number, output in enumerate(self._outputs):
            self._readable.register(output, selectors.EVENT_READ, number)

    @property
    def is_open(self) -> bool:
        return self._process.poll() is None

    def send(self, data: bytes, timeout: float) -> None:
        rest = memoryview(data)
        while rest:
            if not self._writable.select(timeout):
                raise TimeoutError
            rest = rest[os.write(self._input.fileno(), rest) :]

    def close_input(self) -> None:
        self._input.close()

    interrupt = close_input

    def receive(self, timeout: float) -> tuple[bytes, bytes] | None:
        if not self._readable.get_map():
            return None
        ready = self._readable.select(timeout)
        if not ready:
            raise TimeoutError
        chunks = [b"", b""]
        for key, _ in ready:
            chunks[key.data] = os.read(key.fd, CHUNK)
            if not chunks[key.data]:
                self._readable.unregister(key.fileobj)
        return chunks[0], chunks[1]

    def close(self) -> None:
        for pipe in (self._input, *self._outputs):
            pipe.close()
        # As when sshd drops a session, the command may finish what it is doing, such as removing a partial file.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
            return
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
