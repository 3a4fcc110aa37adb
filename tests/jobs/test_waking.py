from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from common import leases
from jobs.models import Job


@pytest.mark.parametrize(
    ("due", "leased", "seconds_left", "woken"),
    [(1, 0, 9, 1), (6, 0, 9, 4), (6, 3, 9, 1), (6, 4, 9, 0), (2, 2, 9, 0), (6, 4, -1, 4)],
)
def test_a_worker_is_woken_for_each_due_job_that_has_a_place(ada, due, leased, seconds_left, woken):
    ids = [ada.submits("true")["id"] for _ in range(due)]
    until = timezone.now() + timedelta(seconds=seconds_left)
    Job.objects.filter(pk__in=ids[:leased]).update(lease=uuid4(), leased_until=until)
    clusters = []
    leases.wake_for_due(Job.objects.all(), "cluster", clusters.append, cap=4)
    assert len(clusters) == woken
