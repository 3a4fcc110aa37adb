import secrets
from datetime import timedelta

import pytest
from django.utils import timezone

from clusters import access, tasks
from clusters.auth import credentials
from clusters.models import Identity, Registration
from clusters.transport.keys import new_private_key, public_key_of
from common import vault
from tests.support import lab
from tests.support.researcher import upload
from tests.support.sshd import ASK_CODE, ASK_PASSWORD, CODE, LOGIN, PASSWORD


@pytest.fixture
def carol(hpc, browser):
    browser.signs_in()
    return browser


def lists_files_after_restart(browser, cluster="hpc"):
    access.pool.close()
    return browser.lists_files(cluster)


def held_passwords():
    return [row for model in (Identity, Registration) for row in model.objects.exclude(password_secret="")]


def authorise(sshd, text):
    sshd.authorized_keys.parent.mkdir(exist_ok=True)
    sshd.authorized_keys.write_text(text)


@pytest.mark.parametrize("login", [lab.ALICE, lab.BOB])
def test_registering_trades_the_password_for_a_key_and_revoking_removes_it(lab_cluster, browser, login):
    lab_cluster()
    browser.signs_in(login, lab.password(login), "gpu")
    assert "keeps no password" in browser.registers(cluster="gpu", wants_key=True)
    key = Registration.objects.get().public_key
    [line] = [line for line in lab.authorized_keys(login).splitlines() if key in line]
    assert line.startswith('restrict,pty,from="127.0.0.1",expiry-time=')
    assert held_passwords() == []
    assert f"It works: logged in as {login}@gpu, and found Slurm" in browser.presses("gpu/test")
    assert "no longer has access" in browser.presses("gpu/revoke")
    assert key not in lab.authorized_keys(login)
    assert browser.lists_files("gpu").json()["code"] == "not_registered"


def test_other_lines_the_mode_and_a_link_survive_in_authorized_keys(carol, sshd):
    real, theirs = sshd.home / "dotfiles", '# mine\r\n\nfrom="a" ssh-rsa AAAAB3 no final newline'
    real.write_text(theirs)
    real.chmod(0o640)
    sshd.authorized_keys.parent.mkdir()
    sshd.authorized_keys.symlink_to(real)
    assert "keeps no password" in carol.registers(wants_key=True)
    assert real.read_bytes().startswith(f"{theirs}\nrestrict".encode())
    carol.presses("hpc/revoke")
    assert real.read_bytes() == f"{theirs}\n".encode()
    assert (sshd.authorized_keys.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)


@pytest.mark.parametrize("wants_key", [True, False])
def test_without_a_working_key_the_password_is_kept_for_twelve_hours(carol, sshd, wants_key):
    sshd.reads_authorized_keys = False
    assert "for 12 hours" in carol.registers(wants_key=wants_key)
    [held] = held_passwords()
    assert timedelta(hours=11) < held.password_expires_at - timezone.now() <= timedelta(hours=12)
    assert sshd.key_lines() == []
    assert lists_files_after_restart(carol).status_code == 200

    Registration.objects.update(password_expires_at=timezone.now())
    assert lists_files_after_restart(carol).json()["code"] == "sign_in_needed"
    credentials.forget_expired_passwords()
    assert held_passwords() == []
    carol.signs_in()
    assert lists_files_after_restart(carol).status_code == 200
    assert sshd.received.count("a key") == 3 * wants_key  # One of each type, in one login.


@pytest.mark.parametrize("wants_key", [True, False])
def test_refused_credential_is_tried_once_then_waits_for_its_user(carol, sshd, wants_key):
    carol.registers(wants_key=wants_key)
    authorise(sshd, "")
    sshd.password, sshd.received = "changed", []
    assert [lists_files_after_restart(carol).status_code for _ in range(3)] == [409] * 3
    assert len(sshd.received) == 1
    carol.signs_in(password="changed")
    assert lists_files_after_restart(carol).status_code == 200


def test_outage_costs_no_credential(carol, sshd):
    carol.registers(wants_key=True)
    sshd.stop()
    assert lists_files_after_restart(carol).status_code == 503
    assert Registration.objects.get().has_key


@pytest.mark.parametrize("by_worker", [False, True])
def test_key_is_renewed_in_place(carol, sshd, by_worker):
    carol.registers(wants_key=True)
    authorise(sshd, f'restrict,expiry-time="20200101" {Registration.objects.get().public_key} hpcportal\n')
    Registration.objects.update(key_expires_at=timezone.now() + timedelta(days=3))
    tasks.renew_keys(carol.user_id) if by_worker else carol.signs_in()
    assert Registration.objects.get().key_expires_at > timezone.now() + timedelta(days=89)
    [line] = sshd.key_lines()
    assert "20200101" not in line


def test_revoking_during_an_outage_destroys_the_key_and_the_next_sign_in_takes_its_line_out(carol, sshd):
    carol.registers(wants_key=True)
    access.pool.close()
    sshd.is_too_old = True
    assert "could not reach your ~/.ssh/authorized_keys" in carol.presses("hpc/revoke")
    assert (Registration.objects.get().key_secret, len(sshd.key_lines())) == ("", 1)
    sshd.is_too_old = False
    carol.signs_in()
    assert sshd.key_lines() == []


def test_line_is_taken_out_before_its_key_lapses(carol, sshd):
    carol.registers(wants_key=True)
    Registration.objects.update(key_expires_at=timezone.now() + timedelta(minutes=30))
    tasks.tend_keys()
    assert (sshd.key_lines(), Registration.objects.get().key_secret) == ([], "")
    carol.signs_in()
    assert Registration.objects.get().has_key


def test_mistyped_login_for_a_key_service_leaves_the_working_key(carol, sshd):
    carol.registers(wants_key=True)
    lines = sshd.key_lines()
    page = carol.registers("key_service", username="carlo")
    assert "you stay registered as carol" in page and Registration.objects.get(login="carlo").public_key in page
    assert "did not accept the key" in carol.presses("hpc/try-key", login="carlo")
    assert (sshd.key_lines(), lists_files_after_restart(carol).status_code) == (lines, 200)
    carol.presses("hpc/revoke")
    assert not Registration.objects.exclude(key_secret="").exists()


def test_the_key_for_a_mistyped_login_can_be_discarded(carol):
    carol.registers(wants_key=True)
    assert "/clusters/hpc/discard-key/" in carol.registers("key_service", username="carlo")
    assert "key for <strong>carlo" not in carol.presses("hpc/discard-key", login="carlo")
    assert Registration.objects.get(login="carlo").key_secret == ""
    assert lists_files_after_restart(carol).status_code == 200


def test_other_login_takes_over_once_its_key_has_worked(carol, sshd):
    carol.registers(wants_key=True)
    carol.registers("key_service", username="dave")
    sshd.key_service.append(Registration.objects.get(login="dave").public_key)
    assert "The key works" in carol.presses("hpc/try-key", login="dave")
    assert (Registration.objects.active().get().login, sshd.key_lines()) == ("dave", [])
    assert lists_files_after_restart(carol).status_code == 200


def test_own_key_works_and_its_line_outlives_revoking(lab_cluster, browser, admin_user, own_key):
    lab_cluster()
    browser.force_login(admin_user)
    page = browser.registers("own_key", "gpu", username=lab.ALICE, private_key=upload("id", own_key.read_bytes()))
    assert "with a key" in page
    assert lists_files_after_restart(browser, "gpu").status_code == 200
    browser.presses("gpu/revoke")
    assert f"\n{public_key_of(own_key.read_text())} laptop\n" in f"\n{lab.authorized_keys(lab.ALICE)}"


def test_public_key_given_for_a_private_one_is_explained(carol):
    file = upload("id.pub", public_key_of(new_private_key()))
    assert "not an OpenSSH private key" in carol.registers("own_key", username=LOGIN, private_key=file)


@pytest.mark.parametrize("method", ["password", "key_service"])
def test_own_key_that_its_user_withdrew_is_never_authorised_again(carol, sshd, method):
    key = new_private_key()
    authorise(sshd, public_key_of(key))
    assert "with a key" in carol.registers("own_key", username=LOGIN, private_key=upload("id", key))
    authorise(sshd, "")
    assert lists_files_after_restart(carol).status_code == 409
    carol.registers(method, username=LOGIN, password=PASSWORD, wants_key=True)
    assert public_key_of(key) not in sshd.authorized_keys.read_text() + Registration.objects.get().public_key


@pytest.mark.parametrize("was_registered", [False, True])
def test_key_for_a_key_service_works_once_the_user_has_placed_it(carol, sshd, was_registered):
    if was_registered:
        carol.registers()
        carol.presses("hpc/revoke")
    page = carol.registers("key_service", username=LOGIN)
    key = Registration.objects.get().public_key
    assert "Now install the public key" in page and key in page
    assert "did not accept the key" in carol.presses("hpc/try-key")
    sshd.key_service.append(key)
    assert "The key works" in carol.presses("hpc/try-key")
    assert lists_files_after_restart(carol).status_code == 200
    assert sshd.key_lines() == []


def test_portals_line_is_still_removed_after_try_the_key(carol, sshd):
    carol.registers(wants_key=True)
    sshd.reads_authorized_keys = False
    assert lists_files_after_restart(carol).status_code == 409
    sshd.reads_authorized_keys = True
    assert "The key works" in carol.presses("hpc/try-key")
    carol.presses("hpc/revoke")
    assert sshd.key_lines() == []


def test_after_a_code_the_portal_keeps_only_the_connection(hpc, sshd, browser):
    sshd.asks(ASK_PASSWORD, ASK_CODE)
    browser.answers(browser.signs_in(), CODE)
    browser.registers(wants_key=True)
    assert "It works" in browser.presses("hpc/test")
    assert (sshd.key_lines(), held_passwords()) == ([], [])
    assert lists_files_after_restart(browser).json()["code"] == "sign_in_needed"
    assert sshd.received == [PASSWORD, CODE]


def test_a_connection_that_took_a_code_outlives_a_password_from_its_realm_but_not_its_registration(
    add_cluster, sshd, browser
):
    add_cluster(realm="campus")
    add_cluster("other", realm="campus")
    sshd.asks(ASK_PASSWORD, ASK_CODE)
    browser.asks_for_token(code=CODE)
    sshd.asks(ASK_PASSWORD)
    browser.signs_in(cluster="other")
    assert "It works" in browser.presses("hpc/test")
    assert "keeps this connection open" in browser.registers()
    assert not Registration.objects.get().has_password
    Registration.objects.update(is_active=False)  # As by a process that could not reach the gateway.
    access.connections.close_withdrawn()
    assert access.find_open(Registration.objects.get()) is None


@pytest.mark.parametrize("is_allowed", [True, False])
def test_after_a_code_a_key_is_installed_only_by_leave(add_cluster, sshd, browser, is_allowed):
    add_cluster(keys_after_code=is_allowed)
    sshd.asks(ASK_PASSWORD, ASK_CODE)
    assert browser.asks_for_token(code=CODE).json()["way"] == ("key" if is_allowed else "connection")
    assert len(sshd.key_lines()) == is_allowed


def test_secret_opens_only_in_its_own_row_and_column(ada, eve):
    hers, other = ada.registration, eve.registration
    hers.key_secret = hers.password_secret = other.key_secret = vault.seal(hers, "key_secret", "sésame")
    assert hers.private_key() == "sésame"
    for row, column in [(other, "key_secret"), (hers, "password_secret")]:
        with pytest.raises(vault.Unreadable):
            vault.unseal(row, column)


def test_vault_key_can_be_rotated_and_a_lost_one_costs_only_a_sign_in(carol, sshd, settings, tmp_path):
    carol.registers(wants_key=True)
    old, new = settings.CREDENTIAL_KEYS_FILE.read_text(), secrets.token_hex(32)
    settings.CREDENTIAL_KEYS_FILE = tmp_path / "keys"
    settings.CREDENTIAL_KEYS_FILE.write_text(f"{new}\n{old}")
    assert lists_files_after_restart(carol).status_code == 200
    settings.CREDENTIAL_KEYS_FILE.write_text(new)
    assert lists_files_after_restart(carol).status_code == 409
    assert "Reconnect it" in carol.presses("hpc/try-key")
    carol.signs_in()
    assert lists_files_after_restart(carol).status_code == 200
    assert len(sshd.key_lines()) == 1


def test_set_up_lines_from_a_browser_lose_their_carriage_returns(ada):
    ada.post("/clusters/gpu/setup-lines/", {"setup_lines": "module load a\r\nmodule load b"})
    assert ada.registration.setup_lines == "module load a\nmodule load b"
