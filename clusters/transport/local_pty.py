import os
import selectors
import subprocess
import termios
import threading
from collections.abc import Mapping
from pathlib import Path

from clusters.transport.terminal import CHUNK, TERM, Size


class LocalPty:
    is_cut_off = False

    def __init__(self, arguments: list[str], size: Size, home: Path, environment: Mapping[str, str]) -> None:
        ours, theirs = os.openpty()
        termios.tcsetwinsize(ours, (size.rows, size.columns))
        self._process = subprocess.Popen(
            ["setsid", "--ctty", *arguments],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            cwd=home,
            env={**environment, "TERM": TERM, "SHELL": "/bin/bash"},
        )
        os.close(theirs)
        os.set_blocking(ours, False)
        self._file = os.fdopen(ours, "r+b", buffering=0)
        self._readable = selectors.PollSelector()
        self._readable.register(ours, selectors.EVENT_READ)

    def read(self, timeout: float) -> bytes:
        self._readable.select(timeout)
        try:
            data: bytes | None = self._file.read(CHUNK)
        except OSError:  # How Linux says that the other end has closed.
            return b""
        if data is None:
            raise TimeoutError
        return data

    def write(self, data: bytes) -> int:
        try:
            return self._file.write(data) or 0
        except (OSError, ValueError):
            return 0

    def resize(self, size: Size) -> None:
        if not self._file.closed:
            termios.tcsetwinsize(self._file, (size.rows, size.columns))

    def close(self) -> None:
        self._file.close()
        threading.Thread(target=self._process.wait, name="reaper", daemon=True).start()
