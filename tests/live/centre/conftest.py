import pytest

from tests.support import centre, lab, needs
from tests.support.browser import Browser
from tests.support.gateways import through_a_gateway
from tests.support.researcher import Researcher


@pytest.fixture(autouse=True)
def _centre():
    """A centre runs in production mode, so every command here passes through a gateway."""
    needs.lab("centre")
    with through_a_gateway():
        yield


@pytest.fixture
def door(lab_cluster):
    """Points the site at one of the login node's ports, and gives a browser."""

    centre.forget_codes(lab.ALICE)

    def door(port, **changes):
        lab_cluster(**centre.settings(port=port, queues=[], applications=[]) | changes)
        return Browser(lab.ALICE, lab.password(lab.ALICE), "gpu")

    return door


@pytest.fixture
def on_centre(lab_cluster):
    """Signs a user in to the centre. Cancels the jobs that a test leaves."""
    yield lambda login, **changes: Researcher.in_lab(login, lab_cluster(**centre.settings(**changes)))
    centre.cancel_jobs()


@pytest.fixture
def alice(on_centre):
    return on_centre(lab.ALICE, command_prologue="export SLURM_CLUSTERS=annex SBATCH_TIMELIMIT=7")  # As a profile may.


@pytest.fixture
def bob(on_centre):
    """His shell is tcsh, and prints a banner."""
    return on_centre(lab.BOB)
