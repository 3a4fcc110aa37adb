"""What a terminal has printed: the part that a page has yet to show, and some scrollback for a page that reloads."""

import threading

AHEAD = 2**17  # Of the page. Beyond it the program is left to wait, as it would for a slow terminal.
SCROLLBACK = 2**20


class Output:
    """Positions count bytes from the terminal's start."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._changed = threading.Condition()
        self.shown = self.end = 0

    def wait_for_room(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self.end - self.shown < AHEAD, seconds)

    def append(self, data: bytes) -> None:
        with self._changed:
            self._kept += data
            self.end += len(data)
            if len(self._kept) > SCROLLBACK:
                excess = len(self._kept) - SCROLLBACK * 3 // 4
                # After a line's end if one is near, which is never inside a character or a colour code.
                excess = self._kept.find(b"\n", excess, excess + 4096) + 1 or excess
                del self._kept[:excess]

    def since(self, position: int) -> tuple[bytes, int]:
        """Also the position to go on from."""
        with self._changed:
            start = self.end - len(self._kept)
            return bytes(self._kept[max(0, position - start) :]), self.end

    def mark_shown(self, position: int) -> None:
        with self._changed:
            self.shown = min(max(self.shown, position), self.end)
            self._changed.notify_all()
