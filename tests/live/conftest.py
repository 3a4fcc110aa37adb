import pytest

from tests.support import lab, needs
from tests.support.researcher import Researcher

IN_THE_LAB = ["slurm", "gridengine", "oar"]


def added_schedulers(config):
    return dict(option.split("=", 1) for option in config.getoption("--scheduler"))


def pytest_generate_tests(metafunc):
    if "scheduler" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("schedulers")
        names = [*IN_THE_LAB, *added_schedulers(metafunc.config)]
        metafunc.parametrize("scheduler", [name for name in names if not marker or name in marker.args])


def pytest_collection_modifyitems(items):
    # A test that is only for a scheduler which was not added has nothing to run, and is no skip.
    items[:] = [item for item in items if "NOTSET" not in item.name]


@pytest.fixture
def on_lab(lab_cluster, scheduler, pytestconfig):
    """Signs a user in to an example site that has been moved to the lab. Cancels the jobs that a test leaves."""
    folder, users = added_schedulers(pytestconfig).get(scheduler), []
    needs.lab(*([] if folder else [scheduler]))

    def sign_in(login, example="gpu", **changes):
        changes = {"scheduler": scheduler, "command_prologue": f"PATH={folder}:$PATH" if folder else ""} | changes
        users.append(Researcher.in_lab(login, lab_cluster(example, **changes)))
        return users[-1]

    yield sign_in
    for user in users:
        for job in user.get("/api/v1/jobs/?state=active&kind=batch").json()["results"]:
            user.asks("cancel", job)
        user.post("/api/v1/jobs/reload/")


@pytest.fixture
def alice(on_lab):
    return on_lab(lab.ALICE)


@pytest.fixture
def bob(on_lab):
    """His shell is tcsh, and prints a banner."""
    return on_lab(lab.BOB)
