"""A relay between the client and the portal, on loopback, that records and breaks connections."""

import socket
import threading
from contextlib import suppress


class Wire:
    def __init__(self, port):
        self._port, self._server = port, socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._server.getsockname()[1]}"
        self.sent, self.received = bytearray(), 0
        self.loses_reply_to = None  # The start of a request. Once.
        self.cuts_at = None  # A number of bytes, in both directions together. Once.
        self.stalls_at, self.has_stalled = None, threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()

    @property
    def traffic(self):
        return len(self.sent) + self.received

    def _accept(self):
        with suppress(OSError):
            while client := self._server.accept()[0]:
                server, doomed = socket.create_connection(("127.0.0.1", self._port)), threading.Event()
                for ends in ((client, server, True), (server, client, False)):
                    threading.Thread(target=self._pump, args=(*ends, doomed), daemon=True).start()

    def _pump(self, source, target, is_request, doomed):
        is_stalled = False
        with source, suppress(OSError):
            while data := source.recv(2**16):
                if is_request and self.loses_reply_to and data.startswith(self.loses_reply_to):
                    self.loses_reply_to = None
                    doomed.set()
                if self.cuts_at and self.traffic > self.cuts_at:
                    self.cuts_at = None
                    break
                if self.stalls_at and self.traffic > self.stalls_at:
                    self.stalls_at, is_stalled = None, True
                    self.has_stalled.set()
                if is_stalled:
                    continue
                if is_request:
                    self.sent += data
                elif doomed.is_set():
                    break
                else:
                    self.received += len(data)
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
