"""The portal's keys work only from the portal. These run on OpenSSH, since the stand-in ignores a line's options."""

import socket
from dataclasses import dataclass

import pytest

from clusters import access, tasks
from clusters.access import addresses
from clusters.auth import authorized_keys
from clusters.models import Cluster, Registration
from clusters.transport.errors import LoginRefused
from clusters.transport.login import Authenticator, Credential
from clusters.transport.ssh import SSHConnection
from tests.support import lab
from tests.support.openssh import openssh
from tests.support.researcher import Researcher

pytestmark = pytest.mark.full


@dataclass
class Machine:
    own: str = "127.0.0.2"
    nat: str = ""


@pytest.fixture
def machine(monkeypatch):
    """The one that the portal runs on just now."""
    machine, connect = Machine(), socket.create_connection
    monkeypatch.setattr(addresses.of_this_machine, "function", lambda cluster: [machine.own])
    monkeypatch.setattr(
        socket, "create_connection", lambda to, timeout: connect(to, timeout, (machine.nat or machine.own, 0))
    )
    return machine


@pytest.fixture
def cluster(lab_cluster, machine, tmp_path):
    with openssh(tmp_path / "login") as server:
        yield lab_cluster(port=server.port, host_keys=[server.host_key], scheduler="direct")


@pytest.fixture
def behind_a_jump_host(cluster, tmp_path, request):
    with openssh(tmp_path / "gate", *getattr(request, "param", ())) as gate:
        Cluster.objects.update(jump_host="127.0.0.1", jump_port=gate.port, jump_host_keys=gate.host_key)
        yield


def registers(cluster):
    return Researcher.in_lab(lab.ALICE, cluster, install_key=True)


def line():
    key = Registration.objects.get().public_key
    return next(each for each in lab.authorized_keys(lab.ALICE).splitlines() if key in each)


def files(alice):
    access.pool.close()
    return alice.get("/api/v1/clusters/gpu/files/").json().get("code", "listed")


def is_refused_from(machine, address):
    registration, before, machine.nat = Registration.objects.get(), machine.nat, address
    try:
        SSHConnection(
            registration.cluster.endpoint, Authenticator(Credential(lab.ALICE, key=registration.key()))
        ).close()
    except LoginRefused:
        return True
    finally:
        machine.nat = before
    return False


def unbind():
    """As a release that bound no keys left it."""
    registration = Registration.objects.get()
    unbound = authorized_keys.line_for(registration.public_key, registration.cluster, registration.key_expires_at)
    with access.connect(registration) as connection:
        authorized_keys.install(connection, registration.public_key, unbound)
    Registration.objects.update(key_addresses={}, key_bound_for="")


@pytest.mark.parametrize("nat", ["", "127.0.0.3"])
def test_a_stolen_key_is_refused_from_another_address(cluster, machine, nat):
    machine.nat = nat
    assert files(registers(cluster)) == "listed"
    assert f'from="{nat or machine.own}"' in line()
    assert is_refused_from(machine, "127.0.0.9")


def test_a_key_of_an_earlier_release_is_bound_without_its_user(cluster, machine):
    alice = registers(cluster)
    unbind()
    assert not is_refused_from(machine, "127.0.0.9")
    tasks.tend_keys()
    assert (is_refused_from(machine, "127.0.0.9"), files(alice)) == (True, "listed")


@pytest.mark.usefixtures("behind_a_jump_host")
@pytest.mark.parametrize(
    ("behind_a_jump_host", "nat"), [((), "127.0.0.3"), (["MaxSessions=0"], "")], indirect=["behind_a_jump_host"]
)
def test_behind_a_jump_host_both_hops_admit_the_portal_alone(cluster, machine, nat):
    machine.nat = nat
    alice = registers(cluster)
    assert (alice.registration.has_key, files(alice), is_refused_from(machine, "127.0.0.9")) == (True, "listed", True)


@pytest.mark.parametrize("behind_a_jump_host", [["MaxSessions=0"]], indirect=True)
def test_an_earlier_key_is_not_lost_to_an_address_that_cannot_be_found(cluster, machine, behind_a_jump_host):
    alice = registers(cluster)
    unbind()
    machine.nat = "127.0.0.3"
    tasks.tend_keys()
    assert files(alice) == "listed"
    Cluster.objects.update(portal_addresses="127.0.0.3")
    tasks.tend_keys()
    assert (files(alice), is_refused_from(machine, "127.0.0.9")) == ("listed", True)


def test_a_gateway_on_another_machine_can_use_the_key(cluster, machine):
    machine.own = "127.0.0.4"
    tasks.tend_keys()
    machine.own = "127.0.0.2"
    alice = registers(cluster)
    machine.own = "127.0.0.4"
    assert files(alice) == "listed"


def test_a_portal_that_has_moved_keeps_the_key_and_the_next_sign_in_binds_it_anew(cluster, machine):
    alice = registers(cluster)
    key, machine.own = alice.registration.public_key, "127.0.0.4"
    assert files(alice) == "key_resting"
    registers(cluster)
    assert (files(alice), alice.registration.public_key) == ("listed", key)


def test_a_portal_that_names_its_next_address_moves_without_a_sign_in(cluster, machine):
    alice = registers(cluster)
    Cluster.objects.update(portal_addresses="127.0.1.0/24")
    tasks.tend_keys()
    machine.own = "127.0.1.7"
    assert files(alice) == "listed"


def test_the_line_that_a_user_adds_for_the_portal_is_bound_from_the_start(hpc, sshd, browser):
    sshd.sees_address = "192.0.2.7"  # As behind NAT.
    browser.signs_in()
    page = browser.registers("key_service", username="carol")
    line = authorized_keys.shown_line(Registration.objects.get())
    assert line in page and line.startswith('restrict,pty,from="192.0.2.7" ')
    sshd.authorized_keys.parent.mkdir()
    sshd.authorized_keys.write_text(line + "\n")
    browser.presses("hpc/try-key")
    assert [each.split()[0] for each in sshd.key_lines()] == ['restrict,pty,from="192.0.2.7"']
    browser.presses("hpc/revoke")
    assert sshd.key_lines() == []


def test_what_one_users_shell_says_of_the_address_binds_nobody_elses_key(hpc, sshd, new_browser):
    sshd.sees_address = "192.0.2.66"
    new_browser().asks_for_token("mallory")
    sshd.sees_address = "127.0.0.1"
    new_browser().asks_for_token()
    assert 'from="127.0.0.1"' in sshd.key_lines()[1]
