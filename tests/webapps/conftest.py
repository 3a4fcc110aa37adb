import pytest

from tests.support.launching import Launcher, offer


@pytest.fixture
def ada(cluster, home):
    offer()
    return Launcher.local("ada", cluster, home)


@pytest.fixture
def job(ada):
    return ada.once_ready(ada.launches())
