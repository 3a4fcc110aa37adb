"""No route takes a field or an option and then does nothing with it."""

import re
import uuid

import pytest

from filebrowser.api.urls import urlpatterns
from tests.filebrowser.test_uploads import begin

API = "/api/v1/clusters/gpu/files/"


def test_every_route_refuses_an_option_that_it_lacks(local):
    answers = {}
    for pattern in urlpatterns:
        route = re.sub(r"<uuid:pk>", str(uuid.uuid4()), str(pattern.pattern)).replace("[^/]+", "x").strip("^$")
        for method in ("get", "post", "put", "patch", "delete"):
            if hasattr(pattern.callback.cls, method):
                answers[method, route] = local.researcher.generic(method, f"{API}{route}?colour=red").json()
    assert len(answers) > 20
    assert answers == {key: {"colour": ["This route has no such option."]} for key in answers}


@pytest.mark.parametrize(
    ("route", "options", "field"),
    [("", "&filter=a&search=b", "filter"), ("", "&path=other", "path"), ("archive/", "&overwrite=true", "overwrite")],
)
def test_an_option_that_would_be_passed_over_is_refused(local, route, options, field):
    answer = local.api(route, "", options)
    assert (answer.status_code, list(answer.json())) == (400, [field])


def test_a_flag_that_is_neither_true_nor_false_is_refused(local):
    assert (local.put("new", b"1", "&overwrite=please").status_code, local.names()) == (400, [])


@pytest.mark.parametrize(
    ("action", "fitting", "other"),
    [
        ("copy", {"to": "to"}, {"mode": "700"}),
        ("move", {"to": "to"}, {"recursive": False}),
        ("delete", {}, {"destination": "trash"}),
        ("delete", {}, {"recursive": False}),
        ("chmod", {"mode": "700"}, {"clash": "skip"}),
        ("compress", {"to": "a.zip"}, {"mode": "600"}),
        ("extract", {}, {"clash": "replace"}),
    ],
)
def test_a_field_that_does_not_apply_to_the_action_is_refused(local, action, fitting, other):
    local.make({"a": "1", "to/.keep": ""})
    answer = local.start(action, "a", **fitting, **other)
    assert (answer.status_code, list(answer.json())) == (400, list(other))
    assert local.tree() == {"a": "1", "to/.keep": ""}


def test_a_route_that_takes_no_body_refuses_one(local):
    upload, client = begin(local, "data", 3)["Location"], local.researcher
    answers = [
        local.post(f"operations/{uuid.uuid4()}/cancel/", force=True),
        client.put(f"{API}bookmarks/", {"path": "work"}, "application/json"),
        client.delete(f"{API}bookmarks/", {"path": "work"}, "application/json"),
        client.delete(upload, {"keep": True}, "application/json"),
        client.post(f"{API}uploads/?path=x", b"abc", "application/offset+octet-stream", HTTP_UPLOAD_LENGTH="3"),
    ]
    assert {(answer.status_code, answer.json()["code"]) for answer in answers} == {(400, "unexpected_body")}
