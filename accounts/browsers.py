"""Where a user is signed in: their sessions, as they would recognise them."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from django.contrib.sessions.models import Session
from django.http import HttpRequest

from accounts import sessions
from accounts.models import User

ORIGIN = "origin"
LONGEST_AGENT = 300


@dataclass(frozen=True)
class Browser:
    digest: str
    is_this_one: bool
    signed_in_at: datetime | None  # A session from before an upgrade may have none of these.
    address: str
    name: str


def note_sign_in(request: HttpRequest) -> None:
    agent = request.META.get("HTTP_USER_AGENT", "")[:LONGEST_AGENT]
    request.session[ORIGIN] = [time.time(), request.META.get("REMOTE_ADDR", ""), agent]


def of(user: User, session_key: str | None) -> list[Browser]:
    """This one first, then the newest."""
    found = [_describe(session, session_key) for session in sessions.of(user).order_by("-expire_date")]
    return sorted(found, key=lambda each: not each.is_this_one)


def _describe(session: Session, own_key: str | None) -> Browser:
    import ua_parser  # Slow to import, and few processes need it.

    at, address, agent = session.get_decoded().get(ORIGIN, (None, "", ""))
    parts = (ua_parser.parse_user_agent(agent), ua_parser.parse_os(agent)) if agent else ()
    name = ", ".join(part.family for part in parts if part) or agent
    signed_in_at = datetime.fromtimestamp(at, UTC) if at else None
    return Browser(session.pk, session.pk == sessions.digest(own_key), signed_in_at, address, name)
