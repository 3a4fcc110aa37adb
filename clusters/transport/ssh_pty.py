import threading
from contextlib import suppress

import paramiko

from clusters.transport.terminal import CHUNK, Size

WINDOW = 2**16  # All of it still has to scroll by after Ctrl-C has stopped a flood.
GONE = (OSError, EOFError, paramiko.SSHException)


class SSHPty:
    def __init__(self, channel: paramiko.Channel) -> None:
        self._channel = channel
        channel.set_combine_stderr(True)
        channel.setblocking(False)
        self._news = threading.Event()
        channel.in_buffer.set_event(self._news)

    @property
    def is_cut_off(self) -> bool:
        return not self._channel.get_transport().is_active()

    def read(self, timeout: float) -> bytes:
        self._news.wait(timeout)
        try:
            return self._channel.recv(CHUNK)
        except TimeoutError:
            raise
        except GONE:
            return b""

    def write(self, data: bytes) -> int:
        try:
            return self._channel.send(data)
        except GONE:
            return 0

    def resize(self, size: Size) -> None:
        with suppress(*GONE):
            self._channel.resize_pty(*size)

    def close(self) -> None:
        with suppress(*GONE):
            self._channel.close()
