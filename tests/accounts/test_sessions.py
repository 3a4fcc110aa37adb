import re
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.test import Client

from accounts.models import SessionOwner, User

COOKIE = "hpcportal_session"
FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"


def signs_in_with(cookie):
    browser = Client()
    browser.cookies[COOKIE] = cookie
    return browser.get("/tokens/").status_code == 200


def test_what_the_database_holds_of_a_session_signs_nobody_in(ada):
    row, cookie = Session.objects.get(), ada.cookies[COOKIE].value
    assert (signs_in_with(cookie), signs_in_with(row.pk)) == (True, False)
    assert cookie not in f"{row.pk} {row.get_decoded()}"
    ada.post("/sign-out/")
    assert (signs_in_with(cookie), Session.objects.count()) == (False, 0)


@pytest.mark.parametrize("times", [1, 2])
def test_a_session_that_was_stored_under_its_id_stays_open_under_its_digest(ada, times):
    cookie = ada.cookies[COOKIE].value
    Session.objects.update(session_key=cookie)
    for _ in range(times):
        import_module("portal.migrations.0002_session_digests").store_digests(apps, None)
    assert (signs_in_with(cookie), signs_in_with(Session.objects.get().pk)) == (True, False)


def browser_of(name, address="192.0.2.1", agent=FIREFOX):
    if not User.objects.filter(username=name).exists():
        User.objects.create_user(name, password="a long password")
    browser = Client(REMOTE_ADDR=address, headers={"User-Agent": agent})
    browser.post("/sign-in/local/", {"username": name, "password": "a long password"})
    return browser


def are_signed_in(*browsers):
    return [browser.get("/tokens/").status_code == 200 for browser in browsers]


def test_a_user_sees_their_own_sessions_and_ends_one_or_all_others(db):
    second, here, third = browser_of("lia", "192.0.2.2"), browser_of("lia"), browser_of("lia", agent="<b>odd</b>")
    stranger = browser_of("eve", "192.0.2.9")
    page = here.get("/tokens/").text
    assert (page.count("Firefox, Linux"), page.count("This one"), page.count("End session")) == (2, 1, 3)
    assert "&lt;b&gt;odd" in page and "192.0.2.9" not in page
    url = re.search(r'192\.0\.2\.2.*?action="(.*?)"', page, re.DOTALL)[1]
    assert (stranger.post(url).status_code, are_signed_in(second)) == (404, [True])
    here.post(url)
    assert are_signed_in(here, second, third) == [True, False, True]
    here.post("/sessions/end-others/")
    assert are_signed_in(here, third, stranger) == [True, False, True]
    call_command("clearsessions")
    assert SessionOwner.objects.count() == 2


def test_the_list_decodes_nobody_elses_session(ada, eve, monkeypatch):
    decoded, decode = [], Session.get_decoded
    monkeypatch.setattr(Session, "get_decoded", lambda row: decoded.append(row) or decode(row))
    ada.opens("/tokens/")
    assert len(decoded) == 1


def test_a_session_of_the_last_release_goes_on_and_is_listed_and_can_be_ended(db):
    old = browser_of("lia")
    session = old.session
    del session["origin"]
    session.save()
    SessionOwner.objects.all().delete()
    import_module("portal.migrations.0003_session_owners").index_sessions(apps, None)
    new = browser_of("lia")
    assert "Unknown browser" in new.get("/tokens/").text and are_signed_in(old) == [True]
    new.post("/sessions/end-others/")
    assert are_signed_in(old, new) == [False, True]
