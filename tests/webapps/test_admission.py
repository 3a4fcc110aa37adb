"""Only its owner gets into a session, and only from its own pages."""

from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session as SignIn
from django.test import Client
from django.utils import timezone

from accounts import tokens
from accounts.models import AuditEntry, User
from clusters.models import Cluster, Registration
from portal.operations import lockdown
from tests.support.launching import AtOrigin
from webapps import visits
from webapps.models import Visit


def entered(ada, job):
    visitor = AtOrigin(ada.link_to(job))
    assert visitor.enters()["Location"] == "/" and visitor.gets_through()
    return visitor


def test_a_link_works_once_briefly_and_for_its_own_session(ada, job):
    link, other = ada.link_to(job), ada.link_to(ada.once_ready(ada.launches()))
    assert link.split(".")[0] != other.split(".")[0] and ".localhost:8000/" in link
    assert AtOrigin(other.split("?")[0] + "?" + link.split("?")[1]).enters().status_code == 403
    first, second = AtOrigin(link), AtOrigin(link)
    assert not first.gets_through()
    cookie = first.enters().cookies["hpcportal_app"]
    assert cookie["httponly"] and not cookie["domain"] and first.gets_through()
    assert second.enters()["X-Problem"] == "link_used" and not second.gets_through()
    assert first.enters().status_code == 302  # As after Back.
    assert not AtOrigin(other, Cookie=f"hpcportal_app={cookie.value}").gets_through()
    assert AtOrigin(link).gets_through(Cookie=f"hpcportal_app=planted; hpcportal_app={cookie.value}; hpcportal_app=x")

    Visit.objects.update(created_at=timezone.now() - timedelta(seconds=61))
    assert AtOrigin(other).enters().status_code == 403
    visits.forget_old()
    assert Visit.objects.count() == 1 and first.gets_through()
    stored = str(list(Visit.objects.values()) + list(AuditEntry.objects.values()))
    assert cookie.value not in stored and link.split("=")[1] not in stored


def test_nobody_else_gets_a_link_or_gets_in(ada, eve, job):
    link = ada.link_to(job)
    User.objects.filter(pk=eve.user.pk).update(is_superuser=True, is_staff=True)
    for path in ("open", "ports", "last-lines", "node"):
        assert eve.get(f"/jobs/{job['id']}/{path}/").status_code == 404
    for path in (f"/api/v1/jobs/{job['id']}/open/", f"/api/v1/jobs/{job['id']}/install/", f"/jobs/{job['id']}/stop/"):
        assert eve.post(path).status_code == 404
    bearers = [
        f"Bearer {secret}" for secret in (tokens.issue(eve.user, "t")[0], "hpcp_x", tokens.issue(ada.user, "t")[0])
    ]
    assert [AtOrigin(link).gets_through(Authorization=each) for each in bearers] == [False, False, True]
    assert not AtOrigin(link).gets_through(Cookie=f"hpcportal_session={ada.cookies['hpcportal_session'].value}")
    assert AtOrigin(f"http://{'0' * 24}.localhost/").get("/sign-in/")["X-Problem"] == "session_ended"


def test_a_request_that_another_page_has_made_is_refused(ada, job):
    visitor = entered(ada, job)
    own, sibling = f"http://{visitor.link.netloc}", f"http://{'0' * 24}.localhost:8000"
    site, dest = "Sec-Fetch-Site", "Sec-Fetch-Dest"
    for method, headers, expected in [
        ("post", {"Origin": own, site: "same-origin"}, True),
        ("post", {"Origin": "null", site: "same-origin"}, True),  # From a page that sends no referrer.
        ("get", {site: "cross-site", dest: "document"}, True),
        ("post", {"Origin": sibling, site: "same-site", dest: "document"}, False),
        ("post", {"Origin": "null"}, False),
        ("get", {"Origin": "http://localhost:8000"}, False),
        ("get", {"Origin": own.replace("8000", "8001")}, False),
        ("get", {site: "same-site", dest: "iframe"}, False),
        ("get", {site: "same-site", dest: "script"}, False),
    ]:
        assert visitor.gets_through(method, **headers) is expected, headers
    assert ada.get("/jobs/", headers={site: "same-site", "Sec-Fetch-Mode": "no-cors"}).status_code == 403
    assert ada.get("/jobs/", headers={site: "same-site", "Sec-Fetch-Mode": "navigate"}).status_code == 200


WITHDRAWALS = {
    "sign-out": lambda ada: ada.post("/sign-out/"),
    "expiry": lambda ada: SignIn.objects.update(expire_date=timezone.now()),
    "revocation": lambda ada: Registration.objects.update(is_active=False),
    "deactivation": lambda ada: User.objects.update(is_active=False),
    "groups": lambda ada: Cluster.objects.update(groups="others"),
    "revoke-all": lambda ada: lockdown.revoke_everything(),
}


@pytest.mark.parametrize("withdrawal", WITHDRAWALS)
def test_access_ends_with_what_it_came_from(ada, job, withdrawal):
    visitor = entered(ada, job)
    grant = visitor.get("/").grant
    assert not visits.withdrawn([grant])
    WITHDRAWALS[withdrawal](ada)
    assert not visitor.gets_through() and visits.withdrawn([grant]) == {grant}
    assert bool(ada.user.jobs.get().cancel_requested_at) == (withdrawal == "revoke-all")


def test_a_link_from_the_api_lasts_as_long_as_its_token(ada, job):
    secret, token = tokens.issue(ada.user, "t")
    script = Client(headers={"Authorization": f"Bearer {secret}", "Host": "127.0.0.1:8000"})
    visitor = AtOrigin(script.post(f"/api/v1/jobs/{job['id']}/open/").json()["url"])
    visitor.enters()
    ada.post("/sign-out/")
    assert visitor.gets_through()
    tokens.revoke(token)
    assert not visitor.gets_through()


def test_work_in_a_session_keeps_its_user_signed_in(ada, job):
    grant, soon = entered(ada, job).get("/").grant, timezone.now() + timedelta(minutes=1)
    SignIn.objects.update(expire_date=soon)
    visits.renew([grant])
    assert SignIn.objects.get().expire_date > soon + timedelta(hours=11)


def test_a_portal_that_others_use_needs_a_domain_for_its_sessions(ada, job, settings):
    settings.ALLOWED_HOSTS = settings.SITE_HOSTS = ["portal.example.org"]
    ada.defaults["HTTP_HOST"], settings.HTTPS = "portal.example.org", True
    assert ada.asks("open", job).json()["code"] == "no_apps_domain"
    assert "PORTAL_APPS_DOMAIN" in ada.sends(application="app").json()["application"][0]
    settings.APPS_DOMAIN = "apps.example.net"
    link = ada.post(f"/api/v1/jobs/{job['id']}/open/", secure=True).json()["url"]
    assert link.startswith("https://") and ".apps.example.net/" in link
    assert AtOrigin(link).enters()["Location"] == link  # Plain HTTP gets no cookie.
