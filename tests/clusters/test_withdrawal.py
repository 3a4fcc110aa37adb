"""When a key, a user or a host can no longer be trusted."""

from datetime import timedelta

import pytest

from accounts.models import AuditEntry, User
from clusters import access
from clusters.access import connections
from clusters.auth import rotation
from clusters.models import Cluster, Registration
from clusters.transport.keys import new_private_key, public_key_of
from common import vault
from jobs.models import Job
from portal.celery import app
from portal.operations.lockdown import revoke_everything
from tests.support.researcher import text_of


@pytest.fixture
def _tasks_run_at_once(monkeypatch):
    monkeypatch.setitem(app.conf, "task_always_eager", True)


@pytest.fixture
def keys_file(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(rotation, "SETTLING_SECONDS", 0)
    settings.CREDENTIAL_KEYS_FILE = tmp_path / "keys"
    settings.CREDENTIAL_KEYS_FILE.write_text("ab" * 32)
    return settings.CREDENTIAL_KEYS_FILE


def test_a_rotation_that_is_cut_off_loses_nothing_and_is_finished_by_the_next(ada, eve, keys_file, monkeypatch):
    for user in (ada, eve):
        user.registration.hold_password(f"{user.user}'s", timedelta(hours=1))
    seal, sealed = vault.seal, []

    def seal_one_and_die(*arguments):
        if sealed:
            raise KeyboardInterrupt
        sealed.append(seal(*arguments))
        return sealed[0]

    monkeypatch.setattr(vault, "seal", seal_one_and_die)
    with pytest.raises(KeyboardInterrupt):
        rotation.rotate()
    monkeypatch.setattr(vault, "seal", seal)
    assert [each.password() for each in Registration.objects.all()] == ["ada's", "eve's"]
    old_keys = keys_file.read_text().split()

    assert rotation.rotate() == (2, 0)
    [new_key] = keys_file.read_text().split()
    assert new_key not in old_keys
    assert [each.password() for each in Registration.objects.all()] == ["ada's", "eve's"]


def test_disabling_a_user_ends_their_sessions_tokens_connections_and_key_for_good(hpc, sshd, browser, request):
    token = {"Authorization": f"Bearer {browser.asks_for_token().json()['token']}"}
    browser.signs_in()
    hpc.applications.create(name="script").queues.add(hpc.queues.create(name="default"))
    body = {"cluster": "hpc", "application": "script", "name": "x", "script": "true"}
    browser.post("/api/v1/jobs/", body, "application/json")
    with access.connect(Registration.objects.get()) as ssh:
        assert len(sshd.key_lines()) == 1

    request.getfixturevalue("_tasks_run_at_once")
    user = User.objects.get()
    for user.is_active in (False, True):
        user.save()

    assert (sshd.key_lines(), ssh.is_open, Job.objects.get().state) == ([], False, "cancelled")
    assert browser.get("/api/v1/jobs/").status_code == browser.get("/api/v1/jobs/", headers=token).status_code == 401


@pytest.mark.parametrize("model", [User, Registration])
def test_a_process_closes_the_connections_that_another_has_withdrawn(hpc, browser, model):
    browser.asks_for_token()
    with access.connect(Registration.objects.get()) as ssh:
        connections.close_withdrawn()
        assert ssh.is_open
    model.objects.update(is_active=False)
    connections.close_withdrawn()
    assert not ssh.is_open


@pytest.mark.parametrize("model", [User, Cluster])
def test_a_process_closes_the_connections_of_what_another_has_deleted(hpc, browser, model):
    browser.asks_for_token()
    with access.connect(Registration.objects.get()) as ssh:
        model.objects.all().delete()
    connections.close_withdrawn()
    assert not ssh.is_open


@pytest.mark.usefixtures("_tasks_run_at_once")
def test_a_changed_host_key_gets_no_credential_and_alerts_the_administrators_once(
    hpc, sshd, browser, admin_client, mailoutbox
):
    browser.signs_in()
    browser.registers(wants_key=True)
    Cluster.objects.update(host_keys=public_key_of(new_private_key()))
    sshd.received.clear()

    answers = [browser.lists_files() for _ in range(3)]

    assert ({answer.status_code for answer in answers}, sshd.received) == ({503}, [])
    assert [(mail.to, mail.subject) for mail in mailoutbox] == [
        (["admin@example.com"], "The host key of hpc has changed")
    ]
    assert AuditEntry.objects.filter(action="host_key_changed").count() == 1
    assert "The host key of hpc has changed to SHA256:" in text_of(admin_client.get("/admin/"))


@pytest.mark.parametrize("withdraw", ["by hand", "revoke-all"])
def test_a_key_that_was_taken_out_is_never_put_back(hpc, sshd, browser, withdraw):
    browser.asks_for_token()
    stolen = Registration.objects.get().public_key
    if withdraw == "by hand":
        sshd.authorized_keys.write_text("")
    else:
        assert (revoke_everything(), sshd.key_lines()) == ([], [])
    browser.signs_in()
    [line] = sshd.key_lines()
    assert stolen not in line
    assert Registration.objects.get().has_key


def test_limiting_a_cluster_to_a_group_stops_those_who_have_registered_too(hpc, sshd, browser):
    browser.signs_in()
    browser.registers(wants_key=True)
    Cluster.objects.update(groups="chemistry")
    assert browser.lists_files().json()["code"] == "group_refused"
    browser.presses("hpc/revoke")
    assert sshd.key_lines() == []
