"""A portal's names cannot lead out of the folder that was asked for."""

from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest

from portal_client.errors import Failure
from portal_client.transfers.local import local_name
from portal_client.transfers.remote import Remote, ref
from portal_client.transfers.tally import Tally


def portal_that_lists(folders, is_cut_short=False):
    def results(path):
        facts = {"size": 0, "modified": "2026-01-01T00:00:00Z", "mode": "755"}
        return [
            facts | {"ref": ref(each), "type": "directory" if each in folders else "file"} for each in folders[path]
        ]

    def pages(route, path, search):
        return [{"cut_short": is_cut_short, "results": [] if is_cut_short else results(path)}]

    return Remote(SimpleNamespace(pages=pages, each=lambda route, path: results(path)), "gpu")


@pytest.mark.parametrize("path", [b"/run/../x", b"/runner/x", b"/run//x", b"x", b"/run/a/..", b"/run/a\0"])
def test_a_listing_that_leads_elsewhere_is_refused(path):
    with pytest.raises(Failure, match="not inside /run"):
        portal_that_lists({b"/run": [path]}).tree(b"/run", Tally())


def test_a_tree_too_large_for_one_search_is_walked_folder_by_folder():
    folders = {b"/run": [b"/run/a", b"/run/sub", b"/run/.portal"], b"/run/sub": [b"/run/sub/b"]}
    assert set(portal_that_lists(folders, is_cut_short=True).tree(b"/run", Tally())) == {b"a", b"sub", b"sub/b"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (b"..\\x", "..%5Cx"),
        (b"C:x", "C%3Ax"),
        (b".. ", "..%20"),
        (b"NUL.txt", "%4EUL.txt"),
        (b"caf\xe9", "caf%E9"),
        ("ação nula.txt".encode(), "ação nula.txt"),
    ],
)
def test_on_windows_a_name_stays_one_ordinary_name(name, expected):
    assert PureWindowsPath(local_name(name, "win32")).parts == (expected,)
