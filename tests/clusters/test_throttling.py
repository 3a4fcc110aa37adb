from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from ipaddress import ip_network

import pytest
from django.db import connection
from django.db.models import F

from accounts import throttle
from accounts.models import PlaceInLine, SignInAttempt, User
from accounts.visitors import Visitor
from clusters import access
from tests.support.researcher import text_of
from tests.support.sshd import PASSWORD


@pytest.fixture
def at(new_browser):
    """A new browser whose requests seem to come from an address."""
    return lambda number: new_browser(REMOTE_ADDR=f"192.0.2.{number}")


def at_once(count, action):
    def act(_):
        try:
            return action().status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as threads:
        return sorted(threads.map(act, range(count)))


def time_passes(seconds):
    back = timedelta(seconds=int(seconds))
    SignInAttempt.objects.update(started_at=F("started_at") - back)
    PlaceInLine.objects.update(joined_at=F("joined_at") - back, due_at=F("due_at") - back)


@pytest.mark.parametrize("guessed", ["carol", "dave"])
def test_a_stranger_keeps_out_neither_a_named_user_nor_new_browsers_nor_the_api(hpc, sshd, at, guessed):
    assert [at(1).signs_in(guessed, "wrong").status_code for _ in range(5)] == [200] * 2 + [429] * 3
    assert at(1).signs_in("erin", "wrong").status_code == 429
    assert at(2).signs_in().status_code == 302
    assert at(3).asks_for_token().status_code == 201
    assert sshd.received.count("wrong") == 2


def test_a_stranger_does_not_keep_the_administrator_out(db, at):
    User.objects.create_superuser("admin", password="a long password")

    def signs_in(browser, password="a long password"):
        return browser.signs_in("admin", password, to="/sign-in/local/").status_code

    own = at(1)
    assert signs_in(own) == 302
    assert [signs_in(at(1), "wrong") for _ in range(11)] == [200] * 10 + [429]
    assert signs_in(at(2)) == 302
    assert [signs_in(at(number), "wrong") for number in range(10, 31)] == [200] * 20 + [429]
    assert signs_in(own) == 302


def test_many_addresses_get_the_portal_no_ban_and_do_not_keep_out_a_browser_that_it_knows(hpc, sshd, at):
    own = at(1)
    own.signs_in()
    own.registers()
    assert [at(number).signs_in("carol", "wrong").status_code for number in range(1, 7)] == [200] * 3 + [429] * 3
    assert own.signs_in("dave").status_code == 429  # It is known for one account only.
    access.pool.close()
    assert own.lists_files().status_code == 200
    assert own.signs_in().status_code == 302
    assert [own.signs_in(password="wrong").status_code for _ in range(2)] == [200, 429]
    assert sshd.received.count("wrong") == 4


def test_a_source_that_has_failed_is_remembered_after_its_failures_have_lapsed(hpc, at):
    at(1).signs_in("a", "wrong")
    time_passes(3600)
    at(2).signs_in("b", "wrong")
    at(3).signs_in("c", "wrong")
    assert [at(1).signs_in().status_code, at(4).signs_in().status_code] == [429, 302]


def test_a_source_that_goes_on_failing_waits_twice_as_long_each_time(hpc, at):
    at(1).signs_in("a", "wrong")
    waits = []
    for number in range(5):
        assert at(1).signs_in(f"user{number}", "wrong").status_code == 200
        waits.append(int(at(1).signs_in("b", "wrong")["Retry-After"]))
        time_passes(waits[-1])
    assert [round(seconds / 60) for seconds in waits] == [10, 20, 40, 80, 160]


def test_the_mistakes_of_people_who_share_an_address_do_not_add_up_once_one_signs_in(hpc, at):
    for number in range(2):
        at(9).asks_for_token(f"mistyped{number}", "wrong")
    time_passes(601)
    assert at(9).asks_for_token().status_code == 201
    assert at(9).asks_for_token("mistyped", "wrong").status_code == 400
    assert at(9).asks_for_token().status_code == 201


def test_a_source_cannot_refill_its_places_so_a_typing_mistake_keeps_nobody_out(hpc, at):
    for _ in range(2):
        time_passes(601)
        for login in "ab":
            at(1).signs_in(login, "wrong")
    assert at(2).signs_in("dave", "wrong").status_code == 200
    assert at(3).asks_for_token().status_code == 201


def test_one_failure_ranks_before_many(hpc, at):
    for login in "ab":
        at(1).signs_in(login, "wrong")
    time_passes(3600)
    at(2).signs_in("dave", "wrong")
    assert [at(1).signs_in().status_code, at(2).signs_in("dave").status_code] == [429, 302]


def test_whoever_waited_first_goes_first(hpc, sshd, at, monkeypatch):
    monkeypatch.setattr(throttle, "PATIENCE_SECONDS", 0)
    for number in (1, 2, 3):
        at(number).signs_in(f"user{number}", "wrong")
        time_passes(100)
    waiting = at(4).asks_for_token()
    assert (waiting.status_code, 200 < int(waiting["Retry-After"]) <= 300) == (429, True)
    time_passes(waiting["Retry-After"])
    assert "ahead of yours" in text_of(at(5).signs_in("dave", "wrong"))
    assert at(4).asks_for_token().status_code == 201
    assert sshd.received.count("wrong") == 3


def test_a_turn_that_nobody_takes_passes_to_the_next(hpc, at):
    for number in (1, 2, 3):
        at(number).signs_in(f"user{number}", "wrong")
        time_passes(100)
    time_passes(int(at(4).asks_for_token()["Retry-After"]) + 30)
    assert at(5).signs_in().status_code == 302


def test_the_page_tries_again_by_itself(hpc, browser):
    for login in "ab":
        browser.signs_in(login, "wrong")
    page = browser.signs_in()
    assert f'data-retry-after="{page["Retry-After"]}"' in page.text
    assert PASSWORD in text_of(page) and "no-store" in page["Cache-Control"]


@pytest.mark.parametrize(
    ("one", "other", "are_one"),
    [
        ("2001:db8:0:1::1", "2001:db8:0:1:ffff::2", True),
        ("2001:db8:0:1::1", "2001:db8:0:2::1", False),
        ("::ffff:192.0.2.1", "::ffff:192.0.2.2", False),
        ("::ffff:192.0.2.1", "192.0.2.1:4711", True),
        ("[2001:db8::1]:4711", "2001:db8::2", True),
        ("nonsense", "more nonsense", True),
    ],
)
def test_a_source_is_an_address_or_a_64_network(one, other, are_one):
    assert (Visitor(one).source("") == Visitor(other).source("")) == are_one


def test_a_forwarded_address_is_a_source_only_if_a_trusted_proxy_gave_it(hpc, new_browser, settings):
    def answers(*numbers):
        browsers = [new_browser(headers={"X-Forwarded-For": f"192.0.2.{number}"}) for number in numbers]
        return [browser.signs_in(password="wrong").status_code for browser in browsers]

    assert answers(1, 2, 3) == [200, 200, 429]
    settings.TRUSTED_PROXIES = [ip_network("127.0.0.1")]
    assert answers(3) == [200]


def test_account_rests_after_a_sources_two_failures_and_is_told_how_long(hpc, sshd, browser, settings):
    settings.SIGNIN_CLUSTER_CAP = 0
    for login in ("carol", "CAROL"):
        browser.signs_in(login, "wrong")
    for answer in (browser.signs_in(), browser.asks_for_token()):
        assert answer.status_code == 429
        assert 800 < int(answer["Retry-After"]) <= 901
        assert "to this account" in text_of(answer)
    assert sshd.received == ["wrong"] * 2
    assert browser.signs_in("dave").status_code == 302
    time_passes(16 * 60)
    assert browser.signs_in().status_code == 302


def test_good_sign_in_clears_the_accounts_count(hpc, new_browser, settings):
    settings.SIGNIN_CLUSTER_CAP = 0
    for _ in range(3):
        new_browser().signs_in(password="wrong")
        assert new_browser().signs_in().status_code == 302


def test_address_with_many_failures_is_stopped_alone(hpc, at, settings):
    settings.SIGNIN_CLUSTER_CAP, settings.SIGNIN_ADDRESS_CAP = 0, 3
    for login in "abc":
        at(1).signs_in(login, "wrong")
    assert "from your address" in text_of(at(1).signs_in())
    assert at(2).signs_in().status_code == 302


def test_burst_of_wrong_passwords_stops_at_the_cap(hpc, sshd, new_browser):
    assert at_once(6, lambda: new_browser().asks_for_token(password="wrong")) == [400] * 2 + [429] * 4
    assert len(sshd.received) == 2


def test_good_sign_ins_at_once_all_succeed_and_leave_one_key(hpc, sshd, new_browser):
    assert at_once(6, lambda: new_browser().asks_for_token()) == [201] * 6
    assert len(sshd.key_lines()) == 1
    assert hpc.registrations.get().public_key in sshd.key_lines()[0]
    assert hpc.registrations.get().has_key
