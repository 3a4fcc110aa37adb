"""What passes between a browser and a program, and what does not."""

import re
from collections.abc import Iterable, Iterator

from django.conf import settings
from django.http import HttpRequest

Headers = list[tuple[bytes, bytes]]

OF_ONE_HOP = re.compile(rb"connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|sec-websocket-.*")
OF_A_PROXY = re.compile(rb"forwarded|x[-_]forwarded[-_].*|x[-_]real[-_]ip|x-scheme")
# These reach beyond the session's origin, or give orders to a proxy in front of the portal.
NOT_A_PROGRAMS = re.compile(
    rb"clear-site-data|strict-transport-security|alt-svc|x-accel-.*|x-sendfile|date|set-cookie2"
    rb"|cross-origin-(opener|resource)-policy|origin-agent-cluster|access-control-allow-credentials"
)
PORTAL_COOKIE = re.compile(rb"\s*(__Host-)?hpcportal_", re.IGNORECASE)
KEPT_APART = [
    (b"content-security-policy", b"frame-ancestors 'self'"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"origin-agent-cluster", b"?1"),
]


def cookie_name() -> str:
    return f"{settings.COOKIE_PREFIX}hpcportal_app"


def own_cookies(request: HttpRequest) -> list[str]:
    """All of that name, so that one which another page has planted does not hide the true one."""
    pairs = (pair.strip().partition("=") for pair in request.headers.get("Cookie", "").split(";"))
    return [value for name, _sign, value in pairs if name == cookie_name()][:20]


def portal_token_in(authorization: str) -> str:
    """Any other belongs to the program."""
    found = re.search(r"hpcp_\S+", authorization)
    return found[0] if found else ""


def for_program(given: Iterable[tuple[bytes, bytes]], scheme: str, address: str) -> Headers:
    kept = [(b"x-forwarded-proto", scheme.encode()), (b"x-forwarded-for", address.encode("ascii", "replace"))]
    for name, value in _end_to_end(given):
        if name == b"cookie":
            value = b";".join(pair for pair in value.split(b";") if not PORTAL_COOKIE.match(pair)).strip()
        is_withheld = name == b"authorization" and portal_token_in(value.decode("latin-1"))
        if not (is_withheld or OF_A_PROXY.fullmatch(name) or (name == b"cookie" and not value)):
            kept.append((name, value))
    return kept


def for_browser(given: Iterable[tuple[bytes, bytes]]) -> Headers:
    kept = list(KEPT_APART)
    for name, value in _end_to_end(given):
        if name == b"set-cookie":  # Without its domain, a cookie stays with this session.
            value = re.sub(rb";\s*domain\s*=[^;]*", b"", value, flags=re.IGNORECASE)
        if not (NOT_A_PROGRAMS.fullmatch(name) or (name == b"set-cookie" and PORTAL_COOKIE.match(value.lstrip(b"= ")))):
            kept.append((name, value))
    return kept


def _end_to_end(given: Iterable[tuple[bytes, bytes]]) -> Iterator[tuple[bytes, bytes]]:
    pairs = [(name.lower(), value) for name, value in given]
    is_chunked = any(name == b"transfer-encoding" for name, _value in pairs)
    return (
        pair for pair in pairs if not (OF_ONE_HOP.fullmatch(pair[0]) or (is_chunked and pair[0] == b"content-length"))
    )
