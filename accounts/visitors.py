"""Where a sign-in comes from."""

from dataclasses import dataclass
from ipaddress import IPv6Address, IPv6Network, ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import salted_hmac

KNOWN_BROWSER_COOKIE = f"{settings.COOKIE_PREFIX}hpcportal_known"
ACCOUNTS_A_BROWSER = 8


def digest_of(account: str) -> str:
    """People type passwords into the login box, so a name is kept only as a digest."""
    return salted_hmac("sign-in", account.lower(), algorithm="sha256").hexdigest()


@dataclass(frozen=True)
class Visitor:
    address: str
    accounts: tuple[str, ...] = ()  # The digests of those that this browser has signed in to.

    @classmethod
    def of(cls, request: HttpRequest) -> "Visitor":
        accounts = request.get_signed_cookie(KNOWN_BROWSER_COOKIE, default=None) or ""
        return cls(request.META.get("REMOTE_ADDR", ""), tuple(accounts.split("-")) if accounts else ())

    @classmethod
    def owner_of(cls, account: str) -> "Visitor":
        """The portal itself, or its command line."""
        return cls("", (digest_of(account),))

    def owns(self, digest: str) -> bool:
        return digest in self.accounts

    @property
    def network(self) -> str:
        return _network_of(self.address)

    def source(self, digest: str) -> str:
        """Whose failures count together. An account's own browsers are apart from whoever shares their address."""
        return f"owner {digest[:32]}" if self.owns(digest) else self.network


def remember_browser(request: HttpRequest, response: HttpResponse, account: str) -> None:
    accounts = list(dict.fromkeys([digest_of(account), *Visitor.of(request).accounts]))[:ACCOUNTS_A_BROWSER]
    response.set_signed_cookie(
        KNOWN_BROWSER_COOKIE,
        "-".join(accounts),
        max_age=365 * 86400,
        httponly=True,
        secure=settings.SESSION_COOKIE_SECURE,
    )


def _network_of(text: str) -> str:
    # Some proxies add the port, which would make each connection a new source.
    host = text[1:].partition("]")[0] if text.startswith("[") else text.split(":")[0] if text.count(":") == 1 else text
    try:
        address = ip_address(host)
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):  # One subscriber has a whole /64.
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)
