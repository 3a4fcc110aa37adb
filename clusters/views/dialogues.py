"""A cluster's questions, on a page. Answering sends the form that began the login again, to the same view."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from clusters.auth.dialogues import Asked, Turn
from clusters.auth.forms import CredentialForm
from clusters.transport.login import MAX_PROMPTS

NOT_SENT_AGAIN = {*CredentialForm.SECRETS, "dialogue", "answer", "csrfmiddlewaretoken"}
MAX_ANSWER = 1024

View = Callable[..., HttpResponse]


def turn_of(request: HttpRequest) -> Turn:
    answers = tuple(answer[:MAX_ANSWER] for answer in request.POST.getlist("answer")[:MAX_PROMPTS])
    return Turn(request.POST.get("dialogue", ""), answers, request.META.get("CSRF_COOKIE", ""))


def relays_dialogue(view: View) -> View:
    @wraps(view)
    def relaying(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return view(request, *args, **kwargs)
        except Asked as asked:
            fields = {name: value for name, value in request.POST.items() if name not in NOT_SENT_AGAIN}
            page = render(request, "clusters/dialogue.html", {"asked": asked, "fields": fields})
            add_never_cache_headers(page)
            return page

    return relaying
