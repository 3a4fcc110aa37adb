"""Operations that a worker does: their progress, their turns, and being stopped."""

import os
import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from clusters import access
from filebrowser import tasks
from filebrowser.changes import operations, running
from filebrowser.models import Operation
from tests.support.waiting import until


@pytest.fixture
def slow(bob):
    """Compressing this takes minutes, and no space."""
    bob.make({"zeros": ""})
    os.truncate(bob.folder / "zeros", 2**37)
    started = bob.start("compress", "zeros", to="zeros.tar.gz").json()
    assert started["state"] == "waiting"

    def work():
        tasks.run_operations(bob.researcher.cluster.pk)
        connection.close()

    worker = threading.Thread(target=work)
    worker.start()
    yield f"operations/{started['id']}/"
    bob.post(f"operations/{started['id']}/cancel/")
    worker.join()


def test_a_long_operation_is_nice_shows_progress_holds_no_database_and_can_be_cancelled(bob, slow, monkeypatch):
    given_back = []
    monkeypatch.setattr(running, "give_back", lambda: given_back.append(True))
    assert until(lambda: bob.api(slow).json()["bytes_done"])
    with access.connect(bob.researcher.registration) as shell:
        own, *tars = shell.run("nice; ps -o nice=,args= -C tar").text.splitlines()
    assert [int(line.split()[0]) for line in tars if slow[11:19] in line][:1] == [min(int(own) + 10, 19)]
    until(lambda: len(given_back) > 1)
    bob.post(f"{slow}cancel/")
    until(lambda: bob.api(slow).json()["state"] == "cancelled")
    assert bob.names() == ["zeros"]


def test_an_operation_whose_connection_is_lost_stops_and_says_so(bob, slow):
    until(lambda: bob.api(slow).json()["bytes_done"])
    access.pool.close()
    assert "the connection was lost" in until(lambda: bob.api(slow).json()["explanation"])
    until(lambda: bob.names() == ["zeros"])


def test_operations_wait_for_the_clusters_cap_and_one_that_was_cut_off_is_not_repeated(local, settings, monkeypatch):
    monkeypatch.setattr(operations, "SMALL_ENTRIES", 0)
    settings.CLUSTER_FILE_OPERATIONS = 1
    local.make({"a": "", "b": "", "c": ""})
    first = Operation.objects.filter(pk=local.start("delete", "a").json()["id"])
    first.update(state="running", leased_until=timezone.now() + timedelta(minutes=1))
    local.post(f"operations/{local.start('delete', 'c').json()['id']}/cancel/")
    assert local.operate("delete", "b")["state"] == "waiting"
    first.update(leased_until=timezone.now())
    tasks.run_operations(local.researcher.cluster.pk)
    assert local.names() == ["a", "c"]
    assert "The portal stopped before it was finished" in local.page("operations/").text
