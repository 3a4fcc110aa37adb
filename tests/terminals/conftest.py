import pytest

from tests.support import lab, needs
from tests.support.processes import Portal
from tests.support.terminal import signed_in_browser


@pytest.fixture
def portal(tmp_path):
    needs.lab()
    with Portal(tmp_path, PORTAL_SIGNIN_CLUSTER_CAP="0", PORTAL_TERMINAL_GRACE_SECONDS="5") as portal:
        yield portal
    print(portal.logs())
    assert "Traceback" not in portal.logs()


@pytest.fixture
def enter(portal):
    """Serves the lab's site, and returns a user's browser and API client."""

    def enter(login=lab.ALICE, install_key=False, **changes):
        if not portal.processes:
            portal.import_site(lab.site(stage_root=lab.new_stage_root(), **changes))
            portal.serve()
        return signed_in_browser(portal, login), portal.api(login, install_key=install_key)

    return enter
