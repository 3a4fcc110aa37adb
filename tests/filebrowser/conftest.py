import shutil
from urllib.parse import quote

import pytest

from tests.support import lab
from tests.support.researcher import Researcher


class Files:
    """A researcher, and an empty folder of theirs that the test can reach directly too."""

    def __init__(self, researcher, folder):
        self.researcher, self.folder = researcher, folder

    def query(self, name):
        return f"?path={quote(bytes(self.folder / name), safe='')}"

    def api(self, route, name="", options="", **headers):
        return self.researcher.get(f"/api/v1/clusters/gpu/files/{route}{self.query(name)}{options}", headers=headers)

    def page(self, route, name="", options="", **headers):
        return self.researcher.get(f"/files/gpu/{route}{self.query(name)}{options}", headers=headers)

    def put(self, name, data, options="", **environ):
        return self.researcher.put(f"/api/v1/clusters/gpu/files/content/{self.query(name)}{options}", data, **environ)

    def names(self):
        return sorted(path.name for path in self.folder.iterdir())


@pytest.fixture
def local(ada, home):
    (home / "work").mkdir()
    return Files(ada, home / "work")


@pytest.fixture
def bob(lab_cluster):
    files = Files(Researcher.in_lab("bob", lab_cluster()), lab.new_folder("bob"))
    yield files
    shutil.rmtree(files.folder)


@pytest.fixture(params=["local", pytest.param("bob", marks=pytest.mark.django_db(transaction=True))])
def files(request):
    return request.getfixturevalue(request.param)
