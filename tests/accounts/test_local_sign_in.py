from urllib.parse import parse_qs, urlsplit

import pytest

from accounts.models import User

pytestmark = pytest.mark.django_db


def sign_in(client, password="a long password"):
    return client.post("/sign-in/local/", {"username": "admin", "password": password})


def test_local_account_signs_in_and_out(client):
    User.objects.create_user("admin", password="a long password")
    assert "password is wrong" in sign_in(client, "wrong").text
    sign_in(client)
    assert client.get("/tokens/").status_code == 200
    client.post("/sign-out/")
    assert client.get("/tokens/").status_code == 302


@pytest.mark.parametrize("kind", [{"is_local": False}, {"is_active": False}])
def test_cluster_users_and_disabled_ones_cannot_use_the_local_form(client, kind):
    User.objects.create_user("admin", password="a long password", **kind)
    assert "password is wrong" in sign_in(client).text


def test_repeated_failures_get_429_with_retry_after(client, settings):
    settings.SIGNIN_ADDRESS_CAP = 2
    User.objects.create_user("admin", password="a long password")
    assert [sign_in(client, "wrong").status_code for _ in range(2)] == [200, 200]
    answer = sign_in(client)
    assert answer.status_code == 429
    assert int(answer["Retry-After"]) > 800
    assert "Try again in" in answer.text


def test_admin_has_no_unthrottled_form_of_its_own(client):
    assert client.get("/admin/", follow=True).redirect_chain[-1][0].startswith("/sign-in/local/")


def test_signing_out_twice_leaves_the_next_sign_in_on_a_page(client):
    User.objects.create_user("admin", password="a long password")
    sign_in(client)
    client.post("/sign-out/")
    assert client.post("/sign-out/", follow=True).redirect_chain[-1][0] == "/sign-in/?next=/"


@pytest.mark.parametrize("button", ["/tokens/1/revoke/", "/admin/logout/"])
@pytest.mark.parametrize(
    ("referrer", "page"),
    [("http://testserver/tokens/?a=1", "/tokens/?a=1"), ("http://elsewhere.test/x", "/"), ("", "/")],
)
def test_after_a_button_in_an_ended_session_signing_in_leads_back_to_its_page(client, button, referrer, page):
    answer = client.post(button, headers={"Referer": referrer})
    assert parse_qs(urlsplit(answer["Location"]).query) == {"next": [page]}


def test_a_buttons_address_opened_by_itself_says_so(client):
    answer = client.get("/sign-out/")
    assert (answer.status_code, answer["Allow"], "Nothing was done" in answer.text) == (405, "POST, OPTIONS", True)
