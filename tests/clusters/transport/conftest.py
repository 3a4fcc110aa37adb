from contextlib import closing

import pytest

from clusters.transport.handshake import Endpoint
from clusters.transport.local import LocalConnection
from clusters.transport.ssh import SSHConnection
from tests.support import lab, needs


@pytest.fixture(
    scope="module", params=["local", *(pytest.param(login, marks=pytest.mark.full) for login in (lab.ALICE, lab.BOB))]
)
def connection(request, tmp_path_factory):
    """bob's shell is tcsh, and prints a banner."""
    if request.param == "local":
        opened = LocalConnection(tmp_path_factory.mktemp("home"))
    else:
        needs.lab()
        endpoint = Endpoint(lab.HOST, lab.PORT, (lab.host_key(),))
        opened = SSHConnection(endpoint, lab.authenticator(request.param))
    with closing(opened):
        yield opened
