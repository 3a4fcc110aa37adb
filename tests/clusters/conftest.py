import pytest

from clusters.models import Cluster
from tests.support import dialogues
from tests.support.browser import Browser
from tests.support.sshd import StandIn


@pytest.fixture
def new_browser():
    return Browser


@pytest.fixture
def browser():
    return Browser()


@pytest.fixture
def sshd(tmp_path):
    with StandIn(tmp_path / "carol") as server:
        yield server


@pytest.fixture
def add_cluster(transactional_db, sshd):
    """Makes a cluster whose login node is the stand-in."""

    def add(name="hpc", **changes):
        values = {"host": "127.0.0.1", "port": sshd.port, "host_keys": sshd.host_key, "scheduler": "direct"}
        return Cluster.objects.create(name=name, **values | {"allows_keys": True} | changes)

    yield add
    dialogues.end_all()


@pytest.fixture
def hpc(add_cluster):
    return add_cluster()
