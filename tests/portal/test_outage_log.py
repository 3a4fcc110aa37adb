import logging
import sys
from types import ModuleType

import redis

from common import outages


def test_the_filter_knows_redis_errors_while_another_thread_is_importing_redis(monkeypatch):
    monkeypatch.setattr(outages, "broker", outages.Outage("broker"))
    monkeypatch.setitem(sys.modules, "redis", ModuleType("redis"))

    def is_logged(error):
        return outages.LogOnce().filter(logging.makeLogRecord({"msg": "%s", "args": (error,)}))

    assert is_logged(ConnectionError()) and not outages.broker.is_on
    assert not is_logged(redis.BusyLoadingError()) and outages.broker.is_on
