import random
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.queue import Queue


@pytest.fixture
def queue(cluster, tmp_path):
    cluster.stage_root = "~/jobs"
    return Queue(cluster, tmp_path)


@pytest.fixture
def passes(monkeypatch, queue):
    """Moves a clock that otherwise stands still, and has the workers do what falls due each second."""
    random.seed(1)
    now = [timezone.now()]
    monkeypatch.setattr(timezone, "now", lambda: now[0])

    def advance(seconds, step=1):
        for _ in range(0, seconds, step):
            now[0] += timedelta(seconds=step)
            queue.work()

    return advance
