"""A gateway in the test's own process, which is reached over its real socket as one in another process would be."""

from contextlib import contextmanager
from functools import cache
from unittest import mock

from django.conf import settings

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
    # Not by override_settings: the fixture `settings` may begin inside this block and end after it, and would then
    # put this block's value back for all later tests.
    with mock.patch.object(settings._wrapped, "EMBEDDED", False):
        vars(settings).pop("EMBEDDED", None)
        try:
            yield
        finally:
            vars(settings).pop("EMBEDDED", None)
    for wires in reaching._idle.values():  # Their threads hold database connections, which the next test may not use.
        while wires:
            wires.pop().close()
