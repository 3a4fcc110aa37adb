"""The sshd and Slurm are real. Faults come from a relay, and from scripts before Slurm's own commands."""

import shutil

import pytest

from tests.support import lab
from tests.support.relay import Relay
from tests.support.shims import (
    Shims,
)


@pytest.fixture
def shims(scheduler, lab_cluster):
    shims = Shims()
    yield shims
    shutil.rmtree(shims.folder)


@pytest.fixture
def relay():
    with Relay() as relay:
        yield relay


@pytest.fixture
def alice(shims, relay, on_lab):
    return on_lab(lab.ALICE, port=relay.port, command_prologue=f"PATH={shims.folder}:$PATH")
