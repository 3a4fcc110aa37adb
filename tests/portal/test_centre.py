import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from accounts.models import User
from tests.support.researcher import text_of, upload

LOGO = '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'


@pytest.fixture
def edit(db):
    administrator = Client()
    administrator.force_login(User.objects.create_superuser("root"))
    url = administrator.get("/admin/portal/centre/")["Location"]
    return lambda **values: administrator.post(url, values)


def test_a_centre_sets_its_name_logo_and_links_for_visitors_too(edit, ada):
    edit(
        name="C<b>C",
        new_logo=upload("logo.SVG", LOGO),
        support_contact="help@example.org",
        help_url="https://example.org/",
    )
    for page in (Client().get("/sign-in/"), ada.get("/jobs/")):
        assert b"C&lt;b&gt;C</title>" in page.content and b"<b>" not in page.content
        assert 'href="mailto:help@example.org"' in text_of(page) and 'href="https://example.org/"' in text_of(page)
    address = re.search(r'src="(/logo/\w+/)"', text_of(page))[1]
    logo = Client().get(address)
    assert (logo.content.decode(), logo["Content-Type"]) == (LOGO, "image/svg+xml")
    assert "sandbox" in logo["Content-Security-Policy"]
    edit(name="Other")
    assert address in ada.opens("/jobs/")
    edit(remove_logo="on")
    assert "/logo/" not in ada.opens("/jobs/") and Client().get(address).status_code == 404


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"new_logo": upload("logo.png", LOGO)}, "This is not a PNG"),
        ({"new_logo": upload("logo.svg", LOGO * 10_000)}, "at most 512 KB"),
        ({"new_logo": upload("logo.svg", LOGO.replace("1", "é").encode("cp1252"))}, "not in the encoding"),
        ({"help_url": "javascript://example.org/%0Aalert(1)"}, "valid URL"),
        ({"support_contact": "room 12"}, "Give an e-mail address"),
        ({"announcement": "x", "announced_until": "2001-01-01"}, "before the first"),
    ],
)
def test_a_bad_value_is_refused(edit, values, said):
    assert said in text_of(edit(**values))


@pytest.mark.parametrize(
    ("first", "last", "is_shown"), [(None, None, True), (0, 0, True), (1, 2, False), (-2, -1, False)]
)
def test_an_announcement_shows_on_its_days(edit, ada, first, last, is_shown):
    days = ["" if offset is None else timezone.localdate() + timedelta(days=offset) for offset in (first, last)]
    edit(announcement="New <i>GPUs</i>", announced_from=days[0], announced_until=days[1])
    assert (b"New &lt;i&gt;GPUs" in ada.get("/jobs/").content) is is_shown


def test_a_researcher_cannot_edit_it(ada):
    ada.user.is_staff = True
    ada.user.save()
    assert ada.get("/admin/portal/centre/").status_code == 403


def test_a_new_announcement_does_not_vanish_under_the_old_ones_days(edit, ada):
    old = {"announced_from": "2020-01-01", "announced_until": "2020-01-05"}
    edit(announcement="Old", **old)
    assert "before the first" in text_of(edit(announcement="New", **old))
    edit(announcement="New", **old | {"announced_until": ""})
    page = ada.opens("/jobs/")
    assert "— New" in page and "2020" not in page
