import os

import pytest

from tests.support.researcher import Researcher

AWKWARD = ["a b ", "#1", "100%25", "what?&x=+", "two\nlines", "<img src=x>", "-rf", "$(id)'\"\\", "ação", "caf\udce9"]


def test_listing_has_folders_first_then_natural_order_with_types(files):
    for name in ("run10", "Run2", ".hidden"):
        (files.folder / name).write_text("12345")
    (files.folder / "zoo").mkdir()
    (files.folder / "dangling").symlink_to("nowhere")
    os.mkfifo(files.folder / "pipe")
    os.utime(files.folder / "run10", (0, 86400))
    rows = files.api("").json()["results"]
    assert [row["name"] for row in rows] == ["zoo", ".hidden", "dangling", "pipe", "Run2", "run10"]
    assert [row["type"] for row in rows] == ["directory", "file", "link", "other", "file", "file"]
    assert (rows[-1]["size"], rows[-1]["modified"][:7]) == (5, "1970-01")
    assert ".hidden" not in files.page("").text
    assert ".hidden" in files.page("", options="&dotfiles").text


def test_no_path_is_the_home(local):
    for query in ("", "?path=", "?path=~"):
        assert local.researcher.get(f"/api/v1/clusters/gpu/files/{query}").json()["results"][0]["name"] == "work"
    assert "work" in local.researcher.opens("/files/")


def test_long_folder_comes_in_pages(local):
    for number in range(250):
        (local.folder / f"part{number}.dat").touch()
    first = local.api("").json()
    assert (first["count"], len(first["results"])) == (250, 100)
    assert local.researcher.get(first["next"]).json()["results"][0]["name"] == "part100.dat"
    assert len(local.api("", options="&page_size=1000").json()["results"]) == 250
    assert "part249.dat" not in local.page("").text
    assert "part249.dat" in local.page("", options="&page=2").text


def test_next_page_is_of_the_same_folder_when_its_name_is_not_utf_8(local):
    (local.folder / "caf\udce9").mkdir()
    for name in "ab":
        (local.folder / "caf\udce9" / name).touch()
    second = local.researcher.get(local.api("", "caf\udce9", "&page_size=1").json()["next"]).json()
    assert second["results"][0]["name"] == "b"
    assert local.researcher.get(second["previous"]).json()["results"][0]["name"] == "a"


def test_awkward_names_can_be_uploaded_listed_shown_and_downloaded(files):
    for name in AWKWARD:
        assert files.put(name, os.fsencode(name)).status_code == 201
        assert files.page("preview/", name).status_code == 200
    assert files.names() == sorted(AWKWARD)
    refs = [row["ref"] for row in files.api("").json()["results"]]
    contents = [files.researcher.get(f"/api/v1/clusters/gpu/files/content/?path={ref}").getvalue() for ref in refs]
    assert sorted(contents) == sorted(map(os.fsencode, AWKWARD))
    page = files.page("").text
    assert all(ref in page for ref in refs)
    assert "<img src=x>" not in page + files.page("preview/", "<img src=x>").text


@pytest.mark.parametrize(
    ("name", "status", "said"),
    [("Permission denied", 404, "does not exist"), ("file", 400, "not a folder"), ("a\0", 400, "NUL")],
)
def test_folder_that_cannot_be_listed_says_why(local, name, status, said):
    (local.folder / "file").touch()
    assert local.api("", name).status_code == status
    assert said in local.api("", name).text and said in local.page("", name).text


def test_parent_of_a_link_lists_files_that_can_be_opened(local):
    (local.folder / "real/inner").mkdir(parents=True)
    (local.folder / "link").symlink_to("real/inner")
    assert [row["name"] for row in local.api("", "link/..").json()["results"]] == ["inner"]


def test_alice_cannot_reach_the_files_of_bob(bob):
    bob.put("secret", b"his")
    bob.researcher = Researcher.in_lab("alice", bob.researcher.cluster)
    answers = [bob.api(""), bob.api("content/", "secret"), bob.api("archive/"), bob.page("preview/", "secret")]
    assert [answer.status_code for answer in [*answers, bob.put("hers", b"x")]] == [403] * 5
    assert bob.names() == ["secret"]


def test_files_need_a_sign_in_and_a_registration(local, client, admin_client):
    assert client.get("/api/v1/clusters/gpu/files/").status_code == 401
    assert client.get("/files/gpu/download/?path=x").status_code == 302
    assert admin_client.get("/api/v1/clusters/gpu/files/").status_code == 409
