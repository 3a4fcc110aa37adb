import os
import shutil
from urllib.parse import quote

import pytest

from clusters.site.file import import_site
from filebrowser.browse import listing
from tests.filebrowser.conftest import AWKWARD
from tests.support import lab
from tests.support.researcher import Researcher


def test_listing_has_folders_first_then_natural_order_with_types(local):
    for name in ("run10", "Run2", ".hidden"):
        (local.folder / name).write_text("12345")
    (local.folder / "zoo").mkdir()
    (local.folder / "dangling").symlink_to("nowhere")
    os.mkfifo(local.folder / "pipe")
    os.utime(local.folder / "run10", (0, 86400))
    rows = local.api("").json()["results"]
    assert [row["name"] for row in rows] == ["zoo", ".hidden", "dangling", "pipe", "Run2", "run10"]
    assert [row["type"] for row in rows] == ["directory", "file", "link", "other", "file", "file"]
    assert (rows[-1]["size"], rows[-1]["modified"][:7]) == (5, "1970-01")
    assert ".hidden" not in local.page("").text
    assert ".hidden" in local.page("", options="&dotfiles").text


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
    assert "part249.dat" in local.page("", options="&page=3").text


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
    bob.researcher = Researcher.in_lab(lab.ALICE, bob.researcher.cluster)
    answers = [bob.api(""), bob.api("content/", "secret"), bob.api("archive/"), bob.page("preview/", "secret")]
    assert [answer.status_code for answer in [*answers, bob.put("hers", b"x")]] == [403] * 5
    assert bob.names() == ["secret"]


def test_files_need_a_sign_in_and_a_registration(local, client, admin_client):
    assert client.get("/api/v1/clusters/gpu/files/").status_code == 401
    assert client.get("/files/gpu/download/?path=x").status_code == 302
    assert admin_client.get("/api/v1/clusters/gpu/files/").status_code == 409


def names_in(files, options):
    return [row["name"] for row in files.api("", options=options).json()["results"]]


def test_any_column_sorts_either_way_with_folders_first(local):
    local.make({"b": "x" * 9, "a": "x" * 10, "c": "x" * 100, "folder/x": ""})
    for name, seconds, mode in (("a", 999_999_999, 0o644), ("b", 1_000_000_000, 0o60), ("c", 5, 0o600)):
        os.utime(local.folder / name, (0, seconds))
        (local.folder / name).chmod(mode)
    for column, order in {"name": "abc", "size": "bac", "modified": "cab", "mode": "bca", "owner": "abc"}.items():
        assert names_in(local, f"&sort={column}") == ["folder", *order]
        assert names_in(local, f"&sort=-{column}") == ["folder", *order[::-1]]
    assert local.api("", options="&sort=colour").status_code == 400


def test_filter_and_search_match_part_of_a_name_in_any_case(local):
    local.make(dict.fromkeys(["Run.DAT", "run.dat.bak", "a[1]?", "a1x", "AÇÃO", "deep/er/run.dat", ".git/run.dat"], ""))
    (local.folder / "loop").symlink_to(".")
    for text, found in {
        "RUN": ["Run.DAT", "run.dat.bak"],
        "*.dat": ["Run.DAT"],
        "[1]?": ["a[1]?"],
        "ção": ["AÇÃO"],
    }.items():
        assert names_in(local, f"&filter={quote(text)}") == found
    below = local.api("", options="&search=*.dat&dotfiles=false").json()
    assert [row["path"] for row in below["results"]] == [f"{local.folder}/deep/er/run.dat", f"{local.folder}/Run.DAT"]
    assert below["cut_short"] is False
    assert "deep/er/run.dat" in local.page("", options="&filter=run&below").text


def test_a_search_that_finds_too_much_says_so(local, monkeypatch):
    monkeypatch.setattr(listing, "MAX_FOUND", 2)
    local.make(dict.fromkeys(["x1", "x2", "x3"], ""))
    assert local.api("", options="&search=x").json()["cut_short"] is True
    assert "The search stopped early" in local.page("", options="&filter=x&below").text


def test_a_folders_size_does_not_follow_links(local):
    local.make({"run/a": "12345", "run/b/c": "123", "other": "1234567"})
    (local.folder / "run/link").symlink_to("..")
    assert local.api("size/", "run").json() == {"entries": 5, "bytes": 8, "complete": True}
    assert local.api("size/", "missing").status_code == 404
    assert local.api("").json()["free_bytes"] == pytest.approx(shutil.disk_usage(local.folder).free, rel=0.05)


def test_places_are_the_home_the_stage_area_the_sites_roots_and_ones_own_bookmarks(local, cluster, eve):
    import_site(b"clusters: [{name: gpu, file_roots: ['/scratch/{user}', ~/project]}]")
    url = f"/api/v1/clusters/gpu/files/bookmarks/{local.query('caf' + chr(0xDCE9))}"
    local.researcher.put(url)
    local.researcher.put(url)
    places = local.api("places/").json()["results"]
    assert [place["kind"] for place in places] == ["home", "stage", "root", "root", "bookmark"]
    assert (places[2]["path"], places[4]["ref"][-6:]) == ("/scratch/ada", "caf%E9")
    assert eve.get("/api/v1/clusters/gpu/files/places/").json()["count"] == 4
    local.researcher.delete(url)
    assert local.api("places/").json()["count"] == 4


@pytest.mark.parametrize(
    ("typed", "opened"), [(" sub/ ", "work/sub"), ("..", ""), ("~/work", "work"), ("sub/f", "work/sub")]
)
def test_go_to_takes_a_path_as_a_shell_would(local, home, typed, opened):
    local.make({"sub/f": ""})
    assert local.page("", options=f"&go={quote(typed)}").url.split("&")[0].endswith(quote(str(home / opened), safe=""))


@pytest.mark.parametrize("mode", ["page", "picker", "job", "destination"])
def test_a_name_stays_text_in_each_kind_of_listing(local, mode):
    local.make({'"><i>%s {{ 7 }}/inner': "", '"><b>%s': ""})
    page = local.page("", options=f"&mode={mode}").text
    assert "<i>" not in page and "<b>" not in page
    assert "&quot;&gt;&lt;i&gt;%s {{ 7 }}" in page
