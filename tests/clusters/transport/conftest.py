from contextlib import closing

import pytest

from clusters.transport.handshake import Endpoint
from clusters.transport.local import LocalConnection
from clusters.transport.ssh import SSHConnection
from gateway import codec
from tests.support import lab, needs
from tests.support.gateways import through_a_gateway

ON_THE_LAB = [pytest.param(login, marks=pytest.mark.full) for login in (lab.ALICE, lab.BOB)]


@pytest.fixture(params=["local", "in a gateway", *ON_THE_LAB])
def connection(request, tmp_path):
    """bob's shell is tcsh, and prints a banner."""
    if request.param in (lab.ALICE, lab.BOB):
        needs.lab()
        direct = SSHConnection(Endpoint(lab.HOST, lab.PORT, (lab.host_key(),)), lab.authenticator(request.param))
    else:
        direct = LocalConnection(tmp_path)
    with closing(direct):
        if request.param == "in a gateway":
            with through_a_gateway():
                yield codec.loads(codec.dumps(direct))
        else:
            yield direct
