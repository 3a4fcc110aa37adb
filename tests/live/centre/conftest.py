import pytest

from tests.support import centre, lab, needs
from tests.support.researcher import Researcher


@pytest.fixture(autouse=True)
def _centre():
    needs.lab("centre")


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
