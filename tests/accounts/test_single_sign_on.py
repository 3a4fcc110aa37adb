"""Against a real provider. No cluster is reached."""

import socket
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.test import Client

from accounts import oidc
from accounts.models import AuditEntry, BoundLogin, User
from clusters.auth import realms, signin, single_sign_on
from clusters.models import Cluster
from common.problems import Problem
from portal import environment
from tests.support.provider import running
from tests.support.researcher import text_of
from tests.support.waiting import free_port

BEGIN, AS_ADMIN, CALLBACK = "/sign-in/oidc/", "/sign-in/oidc/admin/", "/sign-in/oidc/callback/"


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    with running(tmp_path_factory.mktemp("provider"), f"http://testserver{CALLBACK}") as provider:
        yield provider


@pytest.fixture
def gpu(db):
    return Cluster.objects.create(name="gpu", host="127.0.0.1", port=free_port())


@pytest.fixture
def arrives(provider, gpu, settings):
    """Gives the portal's answer to a new browser that comes back from the provider."""
    for name, value in provider.settings.items():
        setattr(settings, name, value)

    def arrive(name="alice", subject="1", at=BEGIN, allows=True, **claims):
        provider.claims(**({"preferred_username": name} if name else {}) | claims)
        browser = Client()
        return browser.get(provider.answer(browser.get(at)["Location"], subject, allows))

    return arrive


def who(answer):
    user = User.objects.filter(pk=answer.client.session.get("_auth_user_id")).first()
    return user and user.username


def is_refused(answer, words):
    return who(answer) is None and words in text_of(answer)


def test_the_claim_leads_to_the_account_of_that_cluster_login(arrives, gpu, client):
    account = realms.identity_of(gpu, "alice").user
    assert f'href="{BEGIN}?next=%2Fjobs%2F"' in client.get("/sign-in/?next=/jobs/").text
    answer = arrives(at=f"{BEGIN}?next=/jobs/")
    assert (who(answer), answer["Location"]) == (account.username, "/jobs/")
    assert who(arrives(None, "2", userinfo={"preferred_username": "bob"})) == "bob@gpu"
    for elsewhere in ("//elsewhere.test/", "https://elsewhere.test/", "/%5Celsewhere.test", "/%0Ax"):
        assert arrives(at=f"{BEGIN}?next={elsewhere}")["Location"] == "/"
    account.is_active = False
    account.save()
    assert is_refused(arrives(), "disabled your account")


def test_without_the_settings_there_is_no_button_and_no_route(gpu, client):
    assert "oidc" not in client.get("/sign-in/").text + client.get("/sign-in/local/").text
    assert [client.get(url).status_code for url in (BEGIN, AS_ADMIN, CALLBACK)] == [404] * 3


def test_the_portal_vouches_on_the_first_realm_or_the_named_clusters_and_goes_on_if_it_cannot(
    arrives, gpu, settings, monkeypatch
):
    def vouch_for(user, cluster, login):
        vouched.append((user.username, cluster.name, login))
        raise Problem("down", f"{cluster.name} does not answer.")

    vouched = []
    monkeypatch.setattr(signin, "vouch_for", vouch_for)
    twin, other = (Cluster.objects.create(name=name, host="127.0.0.1", port=gpu.port) for name in ("twin", "other"))
    realms.share(twin, gpu)
    assert "twin does not answer." in arrives().client.get("/tokens/").text
    assert vouched == [("alice@gpu", "gpu", "alice"), ("alice@gpu", "twin", "alice")]

    settings.OIDC_CLUSTERS = ["gpu", "other"]
    realms.identity_of(other, "bob")
    assert who(arrives("bob", "2")) == "bob@other" == realms.identity_of(gpu, "bob").user.username
    realms.identity_of(other, "alice")
    vouched.clear()
    assert "has another account here" in arrives().client.get("/tokens/").text
    assert vouched == [("alice@gpu", "gpu", "alice")]


@pytest.mark.parametrize(
    ("domain", "rule", "logins"),
    [
        ("", "strip", {"alice": "alice", "a.b-c_1": "a.b-c_1", "alice@campus": None, "alice@": None}),
        ("", "strip", dict.fromkeys(["root", "Root", "", "-oX", "a b", "a,root", "a\n", "é", "a" * 65, 7, None])),
        ("campus", "strip", {"alice@Campus": "alice", "alice": None, "root@campus": None, "alice@x.campus": None}),
        ("campus", "keep", {"alice@campus": "alice@campus", "alice@other@campus": None, "root@campus": None}),
    ],
)
def test_only_a_valid_login_of_the_centres_domain_is_taken(settings, domain, rule, logins):
    def login_of(claim):
        try:
            return single_sign_on.login_of(oidc.Person("", "", {"preferred_username": claim}))
        except Problem:
            return None

    settings.OIDC_DOMAIN, settings.OIDC_DOMAIN_IN_LOGIN = domain, rule
    assert {claim: login_of(claim) for claim in logins} == logins


def test_an_address_is_a_login_only_once_it_is_verified(arrives, settings):
    settings.OIDC_LOGIN_CLAIM, settings.OIDC_DOMAIN = "email", "campus.test"
    assert is_refused(arrives(email="ada@campus.test"), "has not verified")
    assert who(arrives(email="ada@campus.test", email_verified=True)) == "ada@gpu"


def test_a_login_stays_with_its_first_subject_until_a_superuser_unbinds_it(arrives, admin_client):
    assert who(arrives("alice", "1")) == "alice@gpu"
    assert is_refused(arrives("alice", "2"), "Somebody else") and is_refused(arrives("Alice", "2"), "Somebody else")
    assert is_refused(arrives("bob", "1"), "signed in here as alice before")
    admin_client.post(f"/admin/accounts/boundlogin/{BoundLogin.objects.get().pk}/delete/", {"post": "yes"})
    assert AuditEntry.objects.get(action="login_unbound").values == {"login": "alice", "subject": "1"}
    assert who(arrives("alice", "2")) == "alice@gpu"


def test_a_token_that_is_not_for_this_sign_in_is_refused(arrives, settings):
    for wrong in ({"aud": "another"}, {"iss": "https://elsewhere.test"}, {"nonce": "another"}, {"exp": 1}):
        assert is_refused(arrives(**wrong), "cannot accept"), wrong
    assert is_refused(arrives(None, userinfo={"sub": "2", "preferred_username": "bob"}), "cannot accept")
    assert is_refused(arrives(None), "in the claim “preferred_username”")
    settings.OIDC_CLIENT_SECRET = "mistyped"
    assert is_refused(arrives(), "cannot accept")


def test_the_way_back_works_once_and_only_in_the_browser_that_set_out(arrives, provider):
    provider.claims(preferred_username="alice")
    browser, other = Client(), Client()
    back = provider.answer(browser.get(BEGIN)["Location"], "1")
    assert is_refused(other.get(back), "another browser")
    other.get(BEGIN)
    assert is_refused(other.get(back), "another browser")
    other.cookies.load(browser.cookies.output(header=""))
    assert who(browser.get(back)) == "alice@gpu"
    assert is_refused(other.get(back), "cannot accept")


def test_a_refusal_an_error_and_an_outage_are_each_told(arrives, settings, client, monkeypatch):
    assert is_refused(arrives(allows=False), "cancelled or refused")
    settings.OIDC_SCOPES = ["unheard-of"]
    assert is_refused(arrives(), "invalid_scope")
    assert single_sign_on.examine()[1] == ""
    settings.OIDC_CLUSTERS = ["gone"]
    assert "PORTAL_OIDC_CLUSTERS" in single_sign_on.examine()[1]

    monkeypatch.setattr(oidc, "TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for port in (free_port(), silent.getsockname()[1]):
            settings.OIDC_ISSUER = f"http://127.0.0.1:{port}"
            assert is_refused(client.get(BEGIN), "does not answer")
            assert "PORTAL_OIDC_ISSUER" in single_sign_on.examine()[1]


def test_only_a_recent_sign_in_at_the_provider_is_proof_for_joining(arrives, client):
    def can_join(answer):
        return "Join the accounts" in answer.client.get("/clusters/join/").text

    assert can_join(arrives(auth_time=int(time.time())))
    assert not can_join(arrives(auth_time=int(time.time()) - 3600))
    again = f"{BEGIN}?next=/clusters/join/"
    assert parse_qs(urlsplit(client.get(again)["Location"]).query)["prompt"] == ["login"]
    assert not can_join(arrives(at=again, auth_time=None))  # Its user could have taken `prompt` out of the address.


@pytest.mark.parametrize("button", [AS_ADMIN, BEGIN])
def test_an_administrator_has_another_account_whose_rights_go_with_the_group(arrives, settings, button):
    settings.OIDC_ADMIN_GROUP = "hpc-admins"
    namesake = User.objects.create_user("alice+admin")
    assert is_refused(arrives(at=AS_ADMIN, groups="not-hpc-admins"), "not in the group")
    admin, researcher = (arrives(at=at, userinfo={"groups": ["staff", "hpc-admins"]}) for at in (AS_ADMIN, BEGIN))
    assert (who(admin), who(researcher)) == (f"{namesake}2", "alice@gpu")
    assert [each.client.get("/admin/").status_code for each in (admin, researcher)] == [200, 302]
    arrives(at=button, groups=["staff"])
    assert (who(admin), User.objects.filter(is_staff=True).exists()) == (None, False)
    assert arrives(at=AS_ADMIN, groups=["hpc-admins"]).client.get("/admin/").status_code == 200


def test_an_administrator_of_the_provider_has_no_other_way_in(arrives, settings, admin_client):
    settings.OIDC_ADMIN_GROUP = "hpc-admins"
    browser, user = arrives(at=AS_ADMIN, groups=["hpc-admins"]).client, User.objects.get(username="alice+admin")
    assert browser.post("/tokens/", {"name": "for later"}).status_code == 403
    assert [browser.get(url).status_code for url in ("/password/", "/second-factor/")] == [409, 409]
    assert "cannot have a password" in admin_client.get(f"/admin/accounts/user/{user.pk}/password/", follow=True).text
    with pytest.raises(CommandError, match="cannot have a password"):
        call_command("changepassword", user.username)
    User.objects.filter(pk=user.pk).update(is_active=False)
    assert is_refused(arrives(at=AS_ADMIN, groups=["hpc-admins"]), "disabled your account")


def test_settings_that_are_unsafe_or_incomplete_stop_the_portal(monkeypatch):
    for issuer in ("http://login.example.org", "http://127.0.0.1.example.org", "login.example.org"):
        monkeypatch.setenv("PORTAL_OIDC_ISSUER", issuer)
        with pytest.raises(ImproperlyConfigured, match="http is for loopback only"):
            environment.read("PORTAL_OIDC_ISSUER")
    monkeypatch.setenv("PORTAL_OIDC_ISSUER", "https://login.example.org")
    with pytest.raises(ImproperlyConfigured, match="Set PORTAL_OIDC_CLIENT_ID too"):
        environment.read_together("PORTAL_OIDC_ISSUER", "PORTAL_OIDC_CLIENT_ID")
