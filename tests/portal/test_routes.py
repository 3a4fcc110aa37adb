"""Walks every route, so that a new one cannot be left open."""

import re

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from accounts import tokens

METHODS = ("get", "post", "put", "delete")
PUBLIC = {
    "/help/",
    "/language/",
    "/sign-in/",
    "/sign-in/local/",
    "/sign-in/local/code/",
    "/sign-in/oidc/",
    "/sign-in/oidc/admin/",
    "/sign-in/oidc/callback/",
    "/sign-out/",
    "/api/v1/",
    "/api/v1/tokens/",
    "/api/v1/schema/",
    "/api/v1/docs/",
}
PLACEHOLDER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:(\w+):)?(\w+)>")


def routes(patterns=None, prefix="/"):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern).lstrip("^").removesuffix("$")
        yield from routes(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


@pytest.fixture
def urls(ada):
    """Every route, pointing at ada's things."""
    job, token = ada.runs("echo secret"), tokens.issue(ada.user, "script")[1]
    values = {
        "pk": job["id"],
        "int": token.pk,
        "cluster": "gpu",
        "name": "gpu",
        "application": "script",
        "app_label": "jobs",
    }

    def fill(found):
        return str(values.get(found[2]) or values.get(found[1] or found[3], 1))

    filled = {route: PLACEHOLDER.sub(fill, route) for route in routes()}
    assert len(filled) > 80
    return filled


def is_turned_away(response):
    return response.status_code in (401, 403, 404, 405) or bool(
        re.search("/sign-in/|/login/", response.get("Location", ""))
    )


def test_an_anonymous_visitor_gets_only_the_public_pages(urls):
    for url in set(urls.values()) - PUBLIC:
        for method in METHODS:
            assert is_turned_away(getattr(Client(), method)(url)), (method, url)


def test_another_user_gets_nothing_of_ones_jobs_tokens_or_files_nor_of_the_admin(urls, ada, eve):
    eve.user.registrations.all().delete()
    for route, url in urls.items():
        if (PLACEHOLDER.search(route) or route.startswith(("/admin/", "/setup/"))) and url != "/api/v1/clusters/gpu/":
            for method in METHODS:
                response = getattr(eve, method)(url)
                is_unregistered = response.status_code == 409 and b"is not registered for you" in response.content
                assert is_turned_away(response) or is_unregistered or url == "/admin/logout/", (method, url)
                if "_auth_user_id" not in eve.session:
                    eve.force_login(eve.user)
    assert ada.user.tokens.count() == ada.user.registrations.active().count() == 1


def test_every_page_has_a_strict_content_security_policy(ada):
    policy = ada.get("/jobs/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_no_route_of_the_api_ignores_a_field(urls, ada):
    takes_bytes, tried = ("/content/", "/uploads/"), 0
    for route, url in urls.items():
        for method in ("post", "put", "patch", "delete") if re.match("/api/v1/.", route) else ():
            if any(part in route for part in takes_bytes) or (method == "put" and url.endswith("/archive/")):
                continue
            answer = getattr(ada, method)(url, {"unheard_of": 1}, "application/json")
            if answer.status_code not in (401, 404, 405):
                tried += 1
                assert answer.status_code == 400, (method, url)
                assert "unheard_of" in answer.json() or answer.json()["code"] == "unexpected_body", (method, url)
    assert tried > 20
