"""A TCP relay on loopback that can be cut, stalled, shut or slow, to stand between the portal and the lab's sshd."""

import queue
import socket
import threading
import time
from contextlib import suppress

from tests.support import lab


class Relay:
    def __init__(self, round_trip_seconds=0):
        self._delay = round_trip_seconds / 2
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port = self._server.getsockname()[1]
        self.flowing = threading.Event()
        self.flowing.set()
        self.is_shut = False
        self.connections = 0
        self._sockets = []
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()
        self.cut()
        self.flowing.set()

    def cut(self):
        sockets, self._sockets = self._sockets, []
        for each in sockets:
            _hang_up(each)

    def _accept(self):
        with suppress(OSError):
            while client := self._server.accept()[0]:
                if self.is_shut:
                    client.close()
                    continue
                self.connections += 1
                server = socket.create_connection((lab.HOST, lab.PORT))
                self._sockets += [client, server]
                for ends in ((client, server), (server, client)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, target):
        on_the_way = queue.SimpleQueue()
        threading.Thread(target=self._deliver, args=(on_the_way, target), daemon=True).start()
        with source, suppress(OSError):
            while data := source.recv(2**18):
                on_the_way.put((time.monotonic() + self._delay, data))
        on_the_way.put(None)

    def _deliver(self, on_the_way, target):
        with suppress(OSError):
            for due, data in iter(on_the_way.get, None):
                time.sleep(max(0, due - time.monotonic()))
                self.flowing.wait()
                target.sendall(data)
        _hang_up(target)


def _hang_up(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
