import re

import pytest
from django.test import Client
from django.utils import timezone

from accounts.models import ApiToken


def new_token(researcher):
    return re.search(r"hpcp_[\w-]+", researcher.post("/tokens/", {"name": "laptop"}, follow=True).text)[0]


def status_with(token):
    return Client().get("/api/v1/clusters/", headers={"Authorization": f"Bearer {token}"}).status_code


def test_token_is_shown_once_and_never_stored(ada):
    token = new_token(ada)
    assert status_with(token) == 200
    page = ada.opens("/tokens/")
    assert "laptop" in page and "Never" not in page
    assert token not in page + str(ApiToken.objects.values().get())


def test_reloading_the_page_of_a_new_token_makes_no_second_one(ada):
    page = ada.post("/tokens/", {"name": "laptop"}, follow=True)
    assert "hpcp_" in page.text and page.request["REQUEST_METHOD"] == "GET"
    assert "hpcp_" not in ada.opens("/tokens/")
    assert ApiToken.objects.count() == 1


def test_a_new_token_is_not_shown_to_the_next_user_of_the_browser(ada, eve):
    ada.post("/tokens/", {"name": "laptop"})
    ada.force_login(eve.user)
    assert "hpcp_" not in ada.opens("/tokens/")


def test_only_its_owner_sees_and_revokes_a_token(ada, eve):
    token, url = new_token(ada), f"/tokens/{ApiToken.objects.get().pk}/revoke/"
    assert "laptop" not in eve.opens("/tokens/")
    assert (eve.post(url).status_code, status_with(token)) == (404, 200)
    assert (ada.post(url).status_code, status_with(token)) == (302, 401)


def test_expired_token_is_refused(ada):
    token = new_token(ada)
    ApiToken.objects.update(expires_at=timezone.now())
    assert status_with(token) == 401


@pytest.mark.parametrize("token", ["", "hpcp_unknown", "two words", "é"])
def test_bad_token_is_401(db, token):
    assert status_with(token) == 401


@pytest.mark.parametrize("cluster_name", ["nowhere", "", None, ["gpu"], "a\0"])
def test_token_for_an_unknown_cluster_is_refused_by_field(db, client, cluster_name):
    body = {"cluster": cluster_name, "username": "ada", "password": "secret"}
    answer = client.post("/api/v1/tokens/", body, "application/json")
    assert (answer.status_code, list(answer.json())) == (400, ["cluster"])
