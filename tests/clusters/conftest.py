import pytest
from django.test import Client

from clusters.models import Cluster
from tests.support import dialogues
from tests.support.researcher import text_of
from tests.support.sshd import LOGIN, PASSWORD, StandIn


class Browser(Client):
    def signs_in(self, username=LOGIN, password=PASSWORD, cluster="hpc", to="/sign-in/", **fields):
        return self.post(to, {"cluster": cluster, "username": username, "password": password} | fields)

    def answers(self, page, *answers):
        return dialogues.answer(self, page.wsgi_request.get_full_path(), page, *answers)

    def asks_for_token(self, username=LOGIN, password=PASSWORD, cluster="hpc", **fields):
        body = {"cluster": cluster, "username": username, "password": password} | fields
        return self.post("/api/v1/tokens/", body, "application/json")

    def registers(self, method="sign_in", cluster="hpc", **fields):
        return self.presses("register", cluster=cluster, method=method, **fields)

    def presses(self, button, **fields):
        return text_of(self.post(f"/clusters/{button}/", fields, follow=True))

    def lists_files(self, cluster="hpc"):
        return self.get(f"/api/v1/clusters/{cluster}/files/")

    @property
    def user_id(self):
        return self.session.get("_auth_user_id")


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

    return add


@pytest.fixture
def hpc(add_cluster):
    return add_cluster()
