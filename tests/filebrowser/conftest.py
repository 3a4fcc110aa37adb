import os
import random
import shutil
import sys
from pathlib import Path
from urllib.parse import quote

import pytest

from clusters.models import Cluster
from filebrowser import tasks
from tests.support import lab
from tests.support.researcher import Researcher

DATA = random.Random(1).randbytes(3 * 2**20 + 1)
AWKWARD = ["a b ", "#1", "100%25", "what?&x=+", "two\nlines", "<img src=x>", "-rf", "$(id)'\"\\", "ação", "caf\udce9"]


class Files:
    """A researcher, and an empty folder of theirs that the test can reach directly too."""

    def __init__(self, researcher, folder):
        self.researcher, self.folder = researcher, folder

    def query(self, name):
        return f"?path={self.refs(name)[0]}"

    def refs(self, *names):
        return [quote(bytes(self.folder / name), safe="") for name in names]

    def make(self, contents):
        for name, text in contents.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        owner = self.folder.stat()
        for path in self.folder.rglob("*"):
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)

    def tree(self):
        files = [path for path in self.folder.rglob("*") if path.is_file() and not path.is_symlink()]
        return {str(path.relative_to(self.folder)): path.read_text(errors="replace") for path in files}

    def post(self, route, **body):
        return self.researcher.post(f"/api/v1/clusters/gpu/files/{route}", body, "application/json")

    def start(self, action, *names, to=None, **body):
        body |= {} if to is None else {"destination": self.refs(to)[0]}
        return self.post("operations/", action=action, paths=self.refs(*names), **body)

    def operate(self, action, *names, **body):
        """Returns the operation as it is after a worker's turn."""
        answer = self.start(action, *names, **body)
        assert answer.status_code == 201, answer.text
        tasks.run_operations(self.researcher.cluster.pk)
        return self.api(f"operations/{answer.json()['id']}/").json()

    def api(self, route, name="", options="", **headers):
        query = "" if route.startswith(("operations/", "places/")) else self.query(name)
        return self.researcher.get(f"/api/v1/clusters/gpu/files/{route}{query}{options}", headers=headers)

    def page(self, route, name="", options="", **headers):
        return self.researcher.get(f"/files/gpu/{route}{self.query(name)}{options}", headers=headers)

    def put(self, name, data, options="", **environ):
        return self.researcher.put(f"/api/v1/clusters/gpu/files/content/{self.query(name)}{options}", data, **environ)

    def names(self):
        return sorted(path.name for path in self.folder.iterdir())


@pytest.fixture
def cluster(db, home):
    """Files need no queues and no applications."""
    return Cluster.objects.create(
        name="gpu", host="localhost", is_local=True, scheduler="direct", stage_root="~/stage/{user}"
    )


@pytest.fixture
def local(ada, home, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # The cluster's python3.
    (home / "work").mkdir()
    return Files(ada, home / "work")


@pytest.fixture
def bob(lab_cluster):
    folder = lab.new_folder(lab.BOB)
    yield Files(Researcher.in_lab(lab.BOB, lab_cluster(queues=[], applications=[])), folder)
    shutil.rmtree(folder)


@pytest.fixture(
    params=["local", pytest.param("bob", marks=[pytest.mark.full, pytest.mark.django_db(transaction=True)])]
)
def files(request):
    """Both, for what SSH or a login shell could change."""
    return request.getfixturevalue(request.param)
