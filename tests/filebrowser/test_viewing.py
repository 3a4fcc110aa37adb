import html
import re

import pytest

from filebrowser.browse import tables
from filebrowser.views import contents
from tests.support.researcher import text_of

TABLE = [["name", "value"], ["João; A", "1,5"], ["<b>", "2"]]


def shown(response):
    return html.unescape("".join(re.findall(r"<span>(.*?)</span>", response.text, re.DOTALL)))


@pytest.mark.parametrize(
    ("content", "said"), [("olá".encode(), "olá"), (b"", "is empty"), (b"\0\1", "not a text file")], ids=range(3)
)
def test_preview_shows_text_or_says_why_not(local, content, said):
    (local.folder / "file").write_bytes(content)
    assert said in text_of(local.page("preview/", "file"))


@pytest.mark.parametrize("view", ["start", "end"])
def test_loading_more_from_either_end_gives_the_whole_text_with_no_character_cut(local, monkeypatch, view):
    monkeypatch.setattr(contents, "WINDOW", 7)
    local.make({"log": "aé€😀<\n" * 4})
    parts = [local.page("preview/", "log", f"&view={view}")]
    while more := re.search(r'hx-get="([^"]+&(?:before|after)=\d+)"', parts[-1].text):
        parts.append(local.researcher.get(more[1]))
    assert "".join(map(shown, parts if view == "start" else parts[::-1])) == "aé€😀<\n" * 4


def test_following_gives_what_is_new_and_starts_again_when_the_file_shrinks(local):
    local.make({"log": "one\ntwo\n"})
    assert shown(local.page("text/", "log", "&after=4&follow")) == "two\n"
    again = local.page("text/", "log", "&after=99&follow")
    assert (again["HX-Retarget"], shown(again)) == ("#text", "one\ntwo\n")
    assert local.page("text/", "gone", "&after=4&follow")["HX-Retarget"] == "#text-problem"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'name,value\nJoão; A,"1,5"\n<b>,2\n',
        'sep=;\r\nname;value\r\n;\r\n"João; A";1,5\r\n\r\n<b>;2',
        "name\tvalue\rJoão; A\t1,5\r<b>\t2\r",
    ],
    ids=["commas", "semicolons", "tabs"],
)
def test_a_table_is_the_same_however_it_was_saved(text, encoding):
    assert tables.rows_in(text.encode(encoding), is_whole=True) == TABLE


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["a", "ab"])
def test_a_table_that_is_cut_in_a_character_shows_its_whole_rows(encoding, name):
    data = f"\N{BYTE ORDER MARK}{name}|b\r\n€|é\r\n😀|😀".encode(encoding)
    assert tables.rows_in(data[:-2], is_whole=False) == [[name, "b"], ["€", "é"]]


def test_a_table_keeps_its_columns_after_a_long_preamble():
    assert tables.rows_in(b"# from the instrument\n" * 60 + b"1,2,3\n" * 200, is_whole=True)[-1] == ["1", "2", "3"]


def test_one_column_of_decimal_commas_stays_one():
    assert tables.rows_in(b"valor\r\n1,5\r\n-2\r\n", is_whole=True) == [["valor"], ["1,5"], ["-2"]]


def test_a_tables_cells_stay_text(local):
    local.make({"DATA.CSV": "a,b\n<script>,=1"})
    assert "<td>&lt;script&gt;</td><td>=1</td>" in local.page("preview/", "DATA.CSV").text


def test_only_pages_and_pdfs_are_framed_and_a_page_has_no_origin(local):
    local.make({"report.html": "<p>", "paper.pdf": "<script>", "drawing.svg": "<svg>"})
    page, pdf, other = (local.page("frame/", name) for name in ("report.html", "paper.pdf", "drawing.svg"))
    assert page["Content-Security-Policy"].startswith("sandbox allow-scripts;")
    assert (pdf["Content-Type"], pdf["X-Content-Type-Options"]) == ("application/pdf", "nosniff")
    assert other["Content-Disposition"].startswith("attachment")
    assert [answer.getvalue() for answer in (page, pdf, other)] == [b"<p>", b"<script>", b"<svg>"]


def test_the_editor_refuses_what_is_too_large_or_not_text(local):
    (local.folder / "fits").write_bytes(b"x" * 2**24)
    (local.folder / "large").write_bytes(b"x" * (2**24 + 1))
    (local.folder / "binary").write_bytes(b"\0")
    assert [local.page("edit/", name).status_code for name in ("fits", "large", "binary")] == [200, 413, 400]
