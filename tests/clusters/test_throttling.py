from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from accounts.models import SignInAttempt
from clusters import access
from tests.support.researcher import text_of


def at_once(count, action):
    def act(_):
        try:
            return action().status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as threads:
        return sorted(threads.map(act, range(count)))


def test_account_rests_after_two_failures_and_is_told_how_long(hpc, sshd, browser, settings):
    settings.SIGNIN_CLUSTER_CAP = 0
    for login in ("carol", "CAROL"):
        browser.signs_in(login, "wrong")
    for answer in (browser.signs_in(), browser.asks_for_token()):
        assert answer.status_code == 429
        assert 800 < int(answer["Retry-After"]) <= 901
        assert "to this account" in text_of(answer)
    assert sshd.received == ["wrong"] * 2
    assert browser.signs_in("dave").status_code == 302
    SignInAttempt.objects.update(started_at=timezone.now() - timedelta(minutes=16))
    assert browser.signs_in().status_code == 302


def test_good_sign_in_clears_the_accounts_count(hpc, browser, settings):
    settings.SIGNIN_CLUSTER_CAP = 0
    for _ in range(3):
        browser.signs_in(password="wrong")
        assert browser.signs_in().status_code == 302


def test_address_with_many_failures_is_stopped_alone(hpc, browser, new_browser, settings):
    settings.SIGNIN_CLUSTER_CAP, settings.SIGNIN_ADDRESS_CAP = 0, 3
    for login in "abc":
        browser.signs_in(login, "wrong")
    assert "from your address" in text_of(browser.signs_in())
    assert new_browser(REMOTE_ADDR="127.0.0.2").signs_in().status_code == 302


def test_cap_of_a_cluster_keeps_a_share_for_known_browsers_and_spares_stored_credentials(hpc, browser, new_browser):
    browser.signs_in()
    browser.registers()
    for login in "ab":
        new_browser().signs_in(login, "wrong")
    assert "to this cluster" in text_of(new_browser().signs_in())
    assert browser.signs_in().status_code == 302
    browser.signs_in("c", "wrong")
    assert browser.signs_in().status_code == 429
    access.pool.close()
    assert browser.lists_files().status_code == 200


def test_burst_of_wrong_passwords_stops_at_the_cap(hpc, sshd, new_browser):
    assert at_once(6, lambda: new_browser().asks_for_token(password="wrong")) == [400] * 2 + [429] * 4
    assert len(sshd.received) == 2


def test_good_sign_ins_at_once_all_succeed_and_leave_one_key(hpc, sshd, new_browser):
    assert at_once(6, lambda: new_browser().asks_for_token()) == [201] * 6
    assert len(sshd.key_lines()) == 1
    assert hpc.registrations.get().public_key in sshd.key_lines()[0]
    assert hpc.registrations.get().has_key
