"""The manual, as the portal serves it."""

import re
from html import unescape
from urllib.parse import urldefrag, urlencode, urljoin

import pytest
from django.conf import settings

from portal.help import manual


def links_in(html, address):
    article = html.partition("<article")[2].partition("</article>")[0]
    targets = re.findall(r'<(?:a|img) [^>]*(?:href|src)="(?!https?:|mailto:)([^"]*)"', article)
    return [urldefrag(urljoin(address, unescape(target))) for target in targets]


def test_every_page_opens_and_its_links_lead_to_a_page_and_its_heading_or_to_a_file(ada):
    pages = {f"/help/{name}": ada.get(f"/help/{name}").content.decode() for name in manual.pages()}
    links = {link for address, html in pages.items() for link in links_in(html, address)}
    assert len(links) > 100 and all("<article" in html for html in pages.values())
    files = {address for address, _anchor in links if address not in pages}
    assert [address for address in files if ada.get(address).status_code != 200] == []
    assert [(address, anchor) for address, anchor in links if anchor and f'id="{anchor}"' not in pages[address]] == []


def test_a_page_has_nothing_that_the_content_security_policy_would_stop():
    assert [name for name, page in manual.pages().items() if re.search("<script|<[^>]* style=", page.html)] == []


def test_pages_of_the_portal_link_to_the_help_that_explains_them(ada):
    assert 'href="/help/how-to/files"' in ada.opens("/files/gpu/")
    assert 'href="/help/how-to/results"' in ada.opens(f"/jobs/{ada.runs('true')['id']}/?tab=results")
    templates = "".join(file.read_text() for file in (settings.ASSETS / "templates").rglob("*.html"))
    blocks = "".join(re.findall(r"{% block help %}(.*?{% endblock %})", templates, re.DOTALL))
    named = set(re.findall(r"(how-to/[\w/-]+)(?:#([\w-]+))?", blocks))
    assert len(named) > 10
    assert [(name, anchor) for name, anchor in named if f'id="{anchor}' not in manual.pages()[name].html] == []


def test_a_visitor_who_cannot_sign_in_yet_can_read_it(cluster, client):
    assert 'href="/help/"' in client.get("/sign-in/").content.decode()
    page = client.get("/help/tutorials/first-job").content.decode()
    assert "<article" in page and 'href="/sign-in/"' in page


def test_only_staff_are_shown_the_administrators_pages(ada):
    assert "/help/how-to/jobs" in ada.opens("/help/") and "/admin/install" not in ada.opens("/help/")
    ada.user.is_staff = True
    ada.user.save()
    assert "/help/how-to/admin/install" in ada.opens("/help/") and "/develop/" not in ada.opens("/help/")


@pytest.mark.parametrize(("query", "first"), [("SNAKEMAKE", "workflows"), ("How do I upload a file?", "files")])
def test_a_search_puts_the_page_about_its_words_first(ada, query, first):
    found = ada.opens(f"/help/?{urlencode({'q': query})}").partition('id="found"')[2]
    assert re.search('href="([^"]+)"', found)[1] == f"/help/how-to/{first}"


def test_a_query_stays_text(ada):
    nothing = ada.get('/help/?q="><b>unheardof').content.decode()
    assert "No page has all" in nothing and "<b>" not in nothing


@pytest.mark.parametrize("name", ["../mkdocs.yml", "%2e%2e/pyproject.toml", "/etc/passwd", "images", "how-to/jobs.md"])
def test_nothing_else_is_served(ada, name):
    assert ada.get(f"/help/{name}").status_code == 404
