"""The portal's own word on a session's origin, where none of its styles or cookies are."""

from django.http import HttpResponse
from django.template.loader import render_to_string

from common.problems import Problem
from jobs.models import Session

PRIVATE = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'",
}


def page(problem: Problem, session: Session | None) -> HttpResponse:
    """It needs no database."""
    text = render_to_string("webapps/refusal.html", {"problem": problem, "portal_url": session and session.portal_url})
    return HttpResponse(text, status=problem.status, headers=PRIVATE | {"X-Problem": problem.code})
