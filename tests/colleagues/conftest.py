import pytest

from tests.support.researcher import Researcher


@pytest.fixture
def ivo(cluster, home):
    """Nothing is shared with him."""
    return Researcher.local("ivo", cluster, home)
