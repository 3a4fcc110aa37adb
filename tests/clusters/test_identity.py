"""An account belongs to the login that sshd accepted, whatever the user's shell then says."""

import pytest

from accounts.models import ApiToken, User
from clusters import access
from clusters.models import Identity, Registration
from tests.support.researcher import text_of
from tests.support.sshd import ASK_CODE, ASK_PASSWORD, CODE, PASSWORD


@pytest.fixture
def carol(hpc, new_browser):
    browser = new_browser()
    browser.signs_in()
    return browser.user_id


def test_a_shell_that_reports_anothers_name_leads_nowhere(carol, sshd, browser):
    browser.signs_in("erin")
    sshd.reports["dave"], sshd.received = "carol", []
    assert "calls this account “carol”" in browser.asks_for_token("dave").json()["username"][0]
    assert "calls this account" in text_of(browser.signs_in("dave"))
    assert "calls this account" in browser.registers("password", username="dave", password=PASSWORD)
    assert "calls this account" in browser.presses("join", cluster="hpc", username="dave", password=PASSWORD)
    assert (User.objects.get(pk=browser.user_id).username, User.objects.count()) == ("erin@hpc", 2)
    assert (ApiToken.objects.count(), Registration.objects.count(), len(sshd.received)) == (0, 0, 4)


def test_a_shell_that_changes_its_answer_after_the_sign_in_registers_no_other_login(hpc, sshd, browser):
    browser.signs_in("dave")
    sshd.reports["dave"] = "carol"
    access.pool.close()
    assert "calls this account" in browser.registers()
    assert not Registration.objects.exists()


@pytest.mark.parametrize("typed", ["Carol", "carol@campus.example", "CAMPUS\\carol"])
def test_another_spelling_reaches_the_account_only_with_the_accounts_password(carol, sshd, new_browser, typed):
    sshd.reports[typed] = "carol"
    browser, other = new_browser(), new_browser()
    browser.signs_in(typed)
    assert (browser.user_id, Identity.objects.get().login) == (carol, "carol")
    sshd.passwords[typed] = "another person's"
    assert "did not accept" in text_of(other.signs_in(typed, "another person's"))
    assert other.user_id is None


def test_two_users_that_differ_only_in_case_have_two_accounts(carol, sshd, browser):
    sshd.reports["Carol"] = "Carol"
    browser.signs_in("Carol")
    assert browser.user_id not in (None, carol)


def test_after_a_one_time_code_the_user_is_told_the_spelling(carol, sshd, browser):
    sshd.asks(ASK_PASSWORD, ASK_CODE)
    assert "calls this account “carol”" in text_of(browser.answers(browser.signs_in("Carol"), CODE))
    assert sshd.received.count(CODE) == 1


def test_another_spelling_gives_a_disabled_user_no_new_account(carol, sshd, browser):
    User.objects.update(is_active=False)
    sshd.reports["Carol"] = "Carol"
    assert "disabled your account" in text_of(browser.signs_in("Carol"))
