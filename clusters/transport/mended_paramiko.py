"""paramiko's transport, less the races that would end a connection which many threads share."""

import socket
import threading
from contextlib import suppress
from typing import Any, NamedTuple

import paramiko
from paramiko.common import cMSG_CHANNEL_CLOSE, cMSG_CHANNEL_EOF


class Transport(paramiko.Transport):
    clear_to_send: threading.Event
    _active_check_timeout = 10  # How often an idle one wakes. At paramiko's 0.1 s, 500 of them take half a core.

    def __init__(self, sock: socket.socket | paramiko.Channel) -> None:
        super().__init__(sock)
        self._held_back: list[paramiko.Message | _OfChannel] = []

    def open_channel(self, *args: Any, **kwargs: Any) -> paramiko.Channel:
        channel = super().open_channel(*args, **kwargs)
        channel.transport = _Outlet(self)  # type: ignore[assignment]
        return channel

    def close(self) -> None:
        if isinstance(self.sock, socket.socket):
            with suppress(OSError):  # Closing alone would not wake the thread that is reading.
                self.sock.shutdown(socket.SHUT_RDWR)
        super().close()

    def _send_user_message(self, data: "paramiko.Message | _OfChannel") -> None:
        """In a rekey, paramiko's own thread would wait here for what only it can finish, and die 30 s later."""
        if threading.current_thread() is not self:
            super()._send_user_message(data)  # type: ignore[misc]
        elif self.clear_to_send.is_set():
            self._send_message(data)
        else:
            self._held_back.append(data)

    def _activate_inbound(self) -> None:
        # Our NEWKEYS is out by now, and the other threads are not yet let through.
        super()._activate_inbound()  # type: ignore[misc]
        while self._held_back:
            self._send_message(self._held_back.pop(0))

    def _send_message(self, data: "paramiko.Message | _OfChannel") -> None:
        """Drops what a channel's close has overtaken. sshd would hang up, or give it to the next with that number."""
        if isinstance(data, paramiko.Message):
            super()._send_message(data)  # type: ignore[misc]
            return
        with data.outlet.turn:
            if not data.outlet.has_sent_close:
                data.outlet.has_sent_close = data.message.asbytes().startswith(cMSG_CHANNEL_CLOSE)
                super()._send_message(data.message)  # type: ignore[misc]


class _Outlet:
    """The transport as one channel sees it, so that each message is known to be that channel's."""

    def __init__(self, transport: Transport) -> None:
        self._transport, self.turn, self.has_sent_close = transport, threading.Lock(), False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def _send_user_message(self, message: paramiko.Message) -> None:
        try:
            self._transport._send_user_message(_OfChannel(message, self))
        except EOFError:  # The connection has just died, which is no reason for closing a channel to fail.
            if not message.asbytes().startswith((cMSG_CHANNEL_EOF, cMSG_CHANNEL_CLOSE)):
                raise


class _OfChannel(NamedTuple):
    message: paramiko.Message
    outlet: _Outlet
