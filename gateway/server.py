"""The gateway's side of a call. Each caller has a thread, so a slow cluster or a stalled stream holds up no other."""

import fcntl
import logging
import socket
import threading
import time
from contextlib import suppress

from django.db import close_old_connections, connections

from gateway import codec, sockets
from gateway.calls import VERBS, Conversation
from gateway.wire import Gone, Kind, Wire

logger = logging.getLogger(__name__)


class Server:
    def __init__(self, address: str) -> None:
        """Raises OSError, and BlockingIOError if this machine has its gateway already."""
        if address == sockets.ON_THIS_MACHINE:
            self._lock = (sockets.folder() / "lock").open("w")
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        self._listener = sockets.listen(address)
        self._is_stopped = False

    def start(self) -> None:
        threading.Thread(target=self._accept, name="gateway", daemon=True).start()

    def stop(self) -> None:
        """Takes no new callers."""
        self._is_stopped = True
        self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        while not self._is_stopped:
            try:
                start_serving(self._listener.accept()[0])
            except (OSError, RuntimeError) as error:  # Out of files or threads, which may pass.
                if not self._is_stopped:
                    logger.warning("A caller was turned away: %s", error)
                    time.sleep(1)
        self._listener.close()


def start_serving(sock: socket.socket) -> None:
    threading.Thread(target=_serve, args=[sock], name="caller", daemon=True).start()


def _serve(sock: socket.socket) -> None:
    try:
        wire = Wire(sockets.secured(sock if sock.family == socket.AF_UNIX else sockets.tuned(sock), is_server=True))
    except OSError:
        sock.close()
        return
    try:
        with suppress(Gone):
            while _answer(wire, *wire.receive()):
                pass
    finally:
        connections.close_all()
        wire.hang_up()


def _answer(wire: Wire, kind: Kind, message: bytes) -> bool:
    """Returns whether the wire can take another call."""
    if kind == Kind.PING:
        wire.send(kind, message)
        return True
    name, caller, arguments = codec.loads(message)
    is_conversation = isinstance(VERBS.get(name), Conversation)
    with caller.assumed():
        try:
            args, kwargs = codec.loads(arguments)
            answer = Kind.RESULT, codec.dumps(VERBS[name].function(*[wire] * is_conversation, *args, **kwargs))
        except Gone:
            raise
        except Exception as error:
            if not codec.can_cross(error):
                logger.exception("%s failed.", name)
            answer = Kind.ERROR, codec.dumps(error if codec.can_cross(error) else None)
        finally:
            close_old_connections()
    wire.send(*answer)
    return not is_conversation
