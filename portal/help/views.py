"""The manual as the portal's Help. It lists the researchers' pages, and for staff the administrators' too.

It needs no sign-in, since it explains signing in and is the same at every site.
"""

import re

from django.contrib.auth.decorators import login_not_required
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from portal.help import manual
from portal.help.manual import Page

ADMINISTRATORS, REFERENCE = "For administrators", "Reference"
OF_A_QUESTION = {"a", "an", "can", "do", "does", "how", "i", "is", "my", "the", "to", "what", "where", "why"}
MAX_WORDS, CHARACTERS_BEFORE, CHARACTERS_AFTER = 10, 60, 160


@login_not_required
@require_safe
def contents(request: HttpRequest) -> HttpResponse:
    readers = ("", ADMINISTRATORS) if request.user.is_staff else ("",)
    pages = [page for page in manual.pages().values() if page.part and page.readers in readers]
    query = request.GET.get("q", "").strip()
    return render(request, "help/contents.html", {"pages": pages, "query": query, "found": _search(pages, query)})


@login_not_required
@require_safe
def page(request: HttpRequest, name: str) -> HttpResponseBase:
    if found := manual.pages().get(name):
        return render(request, "help/page.html", {"page": found})
    if file := manual.attachments().get(name):
        return FileResponse(file.open("rb"))
    raise Http404


def _search(pages: list[Page], query: str) -> list[tuple[Page, str]]:
    """The pages that have all the words, the most telling first, each with an excerpt."""
    words = [word for word in re.findall(r"[\w-]+", query.lower()) if word not in OF_A_QUESTION][:MAX_WORDS]
    found = [page for page in pages if words and all(word in page.text.lower() for word in words)]

    def rank(page: Page) -> tuple[int, ...]:
        in_title = sum(word in page.title.lower() for word in words)
        return in_title, page.part != REFERENCE, min(map(page.text.lower().count, words))

    return [(page, _excerpt(page.text, words)) for page in sorted(found, key=rank, reverse=True)]


def _excerpt(text: str, words: list[str]) -> str:
    lower = text.lower()
    at = lower.find(" ".join(words)) if " ".join(words) in lower else lower.find(max(words, key=len))
    start = text.rfind(" ", 0, max(at - CHARACTERS_BEFORE, 0)) + 1
    return "… " * bool(start) + text[start : at + CHARACTERS_AFTER].rsplit(" ", 1)[0] + " …"
