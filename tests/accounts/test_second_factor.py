import re
import secrets
import time
import zipfile
from types import SimpleNamespace

import pyotp
import pytest
from django.core.management import CommandError, call_command
from django.db import transaction
from django.test import Client

from accounts import audit, local_sign_in, second_factor, tokens
from accounts.models import SecondFactor, User
from clusters.auth import rotation
from portal.operations import backup, withdrawals

PASSWORD = "a long password"


def gives_password(url="/sign-in/local/"):
    browser = Client()
    browser.post(url, {"username": "lia", "password": PASSWORD})
    return browser


def gives_code(browser, code):
    return browser.post("/sign-in/local/code/", {"code": code})


def is_in(browser):
    return browser.get("/admin/").status_code == 200


def gets_in_with(code):
    gives_code(browser := gives_password(), code)
    return is_in(browser)


class Lia:
    """An administrator who has just turned the factor on. Her clock stands still until she needs a new code."""

    def __init__(self, monkeypatch):
        self.now = time.time()
        monkeypatch.setattr(pyotp.totp, "time", SimpleNamespace(time=lambda: self.now))
        self.user = User.objects.create_superuser("lia", password=PASSWORD)
        self.browser, self.earlier_browser = gives_password(), gives_password()
        tokens.issue(self.user, "made with the password alone")
        self.secret = re.search(r'name="secret" value="(\w+)"', self.browser.get("/second-factor/").text)[1]
        self.first_code = self.code()
        right = {"secret": self.secret, "code": self.first_code, "password": PASSWORD}
        for wrong in ({"code": "wrong"}, {"password": "a guess"}, {"secret": "?"}):
            self.browser.post("/second-factor/", right | wrong)
            assert not self.user.has_second_factor
        self.recovery_codes = re.findall(r"<li>([\w-]+)</li>", self.browser.post("/second-factor/", right).text)

    def code(self):
        self.now += 30
        return pyotp.TOTP(self.secret).now()


@pytest.fixture
def lia(db, monkeypatch, settings, tmp_path):
    settings.DATA_DIR, settings.CREDENTIAL_KEYS_FILE = tmp_path, tmp_path / "credential_keys"
    settings.CREDENTIAL_KEYS_FILE.write_text(secrets.token_hex(32))
    return Lia(monkeypatch)


def test_signing_in_takes_the_password_and_then_a_code_that_works_once(lia):
    assert (is_in(lia.browser), is_in(lia.earlier_browser), lia.user.tokens.count()) == (True, False, 0)
    browser, code = gives_password("/sign-in/local/?next=/tokens/"), lia.code()
    for url in ("/admin/", "/tokens/", "/password/", "/second-factor/", "/api/v1/clusters/"):
        assert browser.get(url).status_code in (302, 401)
    assert gives_code(Client(), code)["Location"] == "/sign-in/local/"
    for wrong in (lia.first_code, "é"):
        assert "wrong, or has been used" in gives_code(browser, wrong).text
    assert gives_code(browser, f"{code[:3]} {code[3:]}")["Location"] == "/tokens/"
    assert (is_in(browser), gets_in_with(code)) == (True, False)
    assert [gets_in_with(lia.recovery_codes[0].upper()) for _ in range(2)] == [True, False]
    assert "9 recovery codes left" in browser.get("/second-factor/").text


def test_wrong_codes_are_throttled_and_the_right_password_does_not_forgive_them(lia, settings):
    settings.SIGNIN_ADDRESS_CAP, waiting = 2, gives_password()
    assert [gets_in_with("wrong") for _ in range(2)] == [False, False]
    assert (gives_code(waiting, lia.code()).status_code, is_in(waiting)) == (429, False)


def test_a_password_that_was_given_lapses_and_does_not_outlive_its_change(lia, monkeypatch):
    before_the_change = gives_password()
    lia.user.set_password(PASSWORD)
    lia.user.save()
    monkeypatch.setattr(local_sign_in, "SECONDS_FOR_CODE", -1)
    for browser in (before_the_change, gives_password()):
        assert gives_code(browser, lia.code())["Location"] == "/sign-in/local/"


def test_changing_the_password_and_turning_the_factor_off_take_a_code_too(lia):
    new = {"old_password": PASSWORD, "new_password1": "another long one", "new_password2": "another long one"}
    answers = [lia.browser.post("/password/", new | {"code": code}) for code in ("", "wrong", lia.code())]
    assert [answer.status_code for answer in answers] == [200, 200, 302]
    for password, code in ((PASSWORD, lia.code()), ("another long one", "wrong")):
        lia.browser.post("/second-factor/off/", {"password": password, "code": code})
        assert lia.user.has_second_factor
    lia.browser.post("/second-factor/off/", {"password": "another long one", "code": lia.code()})
    assert not lia.user.has_second_factor


@pytest.mark.django_db(transaction=True)
def test_a_backup_gives_no_secret_away_and_a_new_key_keeps_the_factor(lia, tmp_path, monkeypatch):
    backup.write_backup(tmp_path / "site.zip")
    with zipfile.ZipFile(tmp_path / "site.zip") as archive:
        stored = "".join(archive.read(name).decode() for name in archive.namelist())
    assert SecondFactor.objects.get().secret in stored
    assert not any(each in stored for each in (lia.secret, lia.recovery_codes[0].replace("-", "")))
    monkeypatch.setattr(rotation, "SETTLING_SECONDS", 0)
    assert (rotation.rotate(), gets_in_with(lia.code())) == ((1, 0), True)


def test_without_its_key_the_factor_stays_on_until_the_command_resets_it(lia, settings):
    settings.CREDENTIAL_KEYS_FILE.write_text(secrets.token_hex(32))
    assert "lost the key" in gives_code(gives_password(), lia.code()).text
    assert gets_in_with(lia.recovery_codes[0])
    call_command("reset_second_factor", "lia")
    assert (is_in(lia.browser), is_in(gives_password())) == (False, True)
    with pytest.raises(CommandError, match="No account named lia has"):
        call_command("reset_second_factor", "lia")


def test_a_restore_brings_back_no_spent_recovery_code(lia, django_capture_on_commit_callbacks):
    audit.record("key_rotated")
    with transaction.atomic():  # What is rolled back happened after the backup.
        with django_capture_on_commit_callbacks(execute=True):
            second_factor.use_code(lia.user, lia.recovery_codes[0])
        transaction.set_rollback(True)
    assert "changepassword lia" in withdrawals.repeat()[0]
    assert not gets_in_with(lia.recovery_codes[0])
