from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.test import Client

COOKIE = "hpcportal_session"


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
