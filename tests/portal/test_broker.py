import threading

import kombu
import pytest

from portal import broker


def test_the_embedded_broker_delivers_nothing_once_the_portal_is_stopping(monkeypatch):
    monkeypatch.setattr(broker, "_stopped", threading.Event())
    with kombu.Connection(transport=broker.Transport) as connection, connection.SimpleQueue("stopping") as queue:
        queue.put("before")
        assert queue.get(timeout=60).payload == "before"
        queue.put("after")
        broker.stop_delivering()
        with pytest.raises(queue.Empty):
            queue.get(timeout=0.1)
