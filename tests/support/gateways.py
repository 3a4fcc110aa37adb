"""A gateway in the test's own process, which is reached over its real socket as one in another process would be."""

from contextlib import contextmanager
from functools import cache

from django.test import override_settings

from gateway import reaching
from gateway.server import Server
from gateway.sockets import ON_THIS_MACHINE


@cache
def _started():
    server = Server(ON_THIS_MACHINE)
    server.start()
    return server


@contextmanager
def through_a_gateway():
    _started()
    with override_settings(EMBEDDED=False):
        yield
    for wires in reaching._idle.values():  # Their threads hold database connections, which the next test may not use.
        while wires:
            wires.pop().close()
