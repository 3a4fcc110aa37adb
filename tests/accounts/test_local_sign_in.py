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
