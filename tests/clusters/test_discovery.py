import pytest

from clusters.models import Cluster, Queue
from clusters.schedulers.status import Overview, QueueInfo
from clusters.site import discovery, reconciling
from clusters.site.file import export_site, import_site
from tests.support import lab

pytestmark = pytest.mark.django_db


def finds(login=lab.ALICE, **queues):
    cluster = discovery.cluster_at("hpc", "127.0.0.1", 22)
    cluster.scheduler = "slurm"
    overview = Overview([QueueInfo(name, limits=limits) for name, limits in queues.items()], [])
    return "\n".join(reconciling.apply(cluster, discovery.Discovery("22.05", "~/jobs", overview, login)))


def test_changes_on_the_scheduler_are_followed_and_edits_are_kept():
    finds(short={"max_cpus": 8, "max_walltime_seconds": 3600})
    Queue.objects.update(max_cpus=4)
    said = finds(short={"max_cpus": 16, "max_walltime_seconds": 7200}, long={})
    assert "changed from 1h to 2h" in said
    assert "is 16 on the scheduler; your 4 was kept" in said
    assert list(Queue.objects.values_list("max_cpus", "max_walltime_seconds")) == [(4, 7200), (None, None)]
    assert Cluster.objects.get().applications.get().queues.count() == 2


def test_queue_that_an_administrator_deleted_stays_deleted():
    finds(short={}, long={})
    Queue.objects.filter(name="long").delete()
    assert finds(short={}, long={}) == ""


def test_queue_is_closed_while_it_is_gone_and_opens_when_it_is_back():
    finds(short={}, long={})
    assert "long is gone" in finds(short={})
    assert not Queue.objects.get(name="long").is_open
    assert finds(short={}) == ""
    finds(short={}, long={})
    assert Queue.objects.get(name="long").is_open


def test_queue_that_was_left_out_is_added_once_its_limits_make_sense():
    assert "Left out the queue odd" in finds(odd={"min_cpus": 4, "max_cpus": 2})
    assert "Added the queue odd" in finds(odd={"min_cpus": 1, "max_cpus": 2})


def test_limits_of_zero_do_not_spoil_the_site_file():
    finds(short={"min_memory_mb": 0, "min_walltime_seconds": 0, "max_gpus": 0})
    import_site(export_site().encode())
    assert Queue.objects.get().max_gpus == 0


def test_queue_that_another_user_cannot_see_stays_open():
    finds(lab.BOB, short={}, private={})
    assert finds(lab.ALICE, short={}) == ""
    assert Queue.objects.get(name="private").is_open
    assert "private is gone" in finds(lab.BOB, short={})
