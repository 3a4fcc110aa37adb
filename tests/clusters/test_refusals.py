"""When a cluster refuses the credentials that the portal has stored."""

from datetime import timedelta

import pytest
from django.db.models import F

from accounts.models import User
from clusters import access
from clusters.access import refusals
from clusters.models import Cluster, ClusterStatus, Registration
from tests.support.sshd import LOGIN, PASSWORD

pytestmark = pytest.mark.full  # For their many sign-ins.


@pytest.fixture
def register(hpc, new_browser, monkeypatch):
    monkeypatch.setattr(refusals, "PAUSE", timedelta(0))

    def register(count, wants_key=True):
        browsers = [new_browser() for _ in range(count)]
        for number, browser in enumerate(browsers):
            browser.force_login(User.objects.create_user(f"user{number}"))
            browser.registers("password", username=LOGIN, password=PASSWORD, wants_key=wants_key)
        access.pool.close()
        return browsers

    return register


def codes(browsers):
    return [browser.lists_files().json().get("code") for browser in browsers]


@pytest.mark.parametrize("cap", [0, 4])
def test_ten_refused_keys_hold_up_nobody_else(register, sshd, settings, cap):
    settings.SIGNIN_CLUSTER_CAP = cap
    *refused, last = register(11)
    sshd.authorized_keys.write_text(sshd.key_lines()[-1] + "\n")
    assert None not in codes(refused)
    assert last.lists_files().status_code == 200


def test_a_cluster_that_refuses_everyone_for_a_while_costs_only_a_few_users_their_keys(register, sshd):
    browsers = register(5)
    sshd.reads_authorized_keys, sshd.received = False, []
    assert codes(browsers) == codes(browsers) == ["sign_in_needed"] * 3 + ["key_resting"] * 2
    assert len(sshd.received) == 5
    browsers[-1].get("/clusters/hpc/load/")
    assert ClusterStatus.objects.get().problem == ""
    sshd.reads_authorized_keys = True
    Registration.objects.update(refused_at=F("refused_at") - refusals.FIRST_REST)
    assert codes(browsers) == ["sign_in_needed"] * 3 + [None] * 2


def test_after_several_refusals_no_key_is_tried_before_the_pause_is_over(register, sshd):
    *refused, last = register(4)
    sshd.reads_authorized_keys, sshd.received = False, []
    codes(refused)
    ClusterStatus.objects.update(next_key_at=F("next_key_at") + timedelta(hours=1))
    assert (codes([last]), len(sshd.received)) == (["logins_paused"], 3)


def test_refused_passwords_get_the_portal_no_ban(register, sshd):
    browsers = register(6, wants_key=False)
    for number, registration in enumerate(Registration.objects.all()):
        Registration.objects.filter(pk=registration.pk).update(login=f"user{number}")
    sshd.password, sshd.received = "changed", []
    assert "logins_paused" in codes(browsers)
    assert len(sshd.received) == 4


@pytest.mark.parametrize("wants_key", [True, False])
def test_a_credential_that_is_refused_in_maintenance_is_tried_once_and_works_afterwards(register, sshd, wants_key):
    browsers = register(1, wants_key)
    Cluster.objects.update(in_maintenance=True)
    sshd.reads_authorized_keys, sshd.password, sshd.received = False, "shut", []
    assert (codes(browsers * 2), len(sshd.received)) == (["maintenance"] * 2, 1)
    Cluster.objects.update(in_maintenance=False)
    sshd.reads_authorized_keys, sshd.password = True, PASSWORD
    assert codes(browsers) == [None]
