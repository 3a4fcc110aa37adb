"""OpenID Connect's code flow, with PKCE. Authlib checks the ID token's signature, issuer, audience, age and nonce.

Nothing of the provider's is cached, so a change of its keys takes effect at once, and an outage is told in our words.
The libraries are imported on first use, since they would slow the start of every command.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils.translation import gettext as _

from common.database import give_back
from common.problems import Problem
from common.urls import is_private_in_transit

if TYPE_CHECKING:
    from authlib.integrations.django_client import DjangoOAuth2App

TIMEOUT_SECONDS = 10
LONGEST_SUBJECT = 255
ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")

logger = logging.getLogger(__name__)
# Anyone can begin a sign-in, so a provider that hangs must not get all the threads.
_threads = threading.Semaphore(max(1, settings.WEB_THREADS // 4))


@dataclass(frozen=True)
class Person:
    issuer: str
    subject: str
    claims: dict[str, Any]


def begin(redirect_uri: str, *, afresh: bool) -> tuple[str, dict[str, str]]:
    """Where to send the browser, and what `finish` needs. `afresh` has the provider ask again. Raises Problem."""
    with _provider() as provider:
        extras = {"prompt": "login", "max_age": "60"} if afresh else {}
        flow = provider.create_authorization_url(redirect_uri, **extras)
    return flow.pop("url"), flow | {"redirect_uri": redirect_uri}


def finish(flow: dict[str, str], code: str) -> Person:
    """The caller has compared the state. Raises Problem."""
    with _provider() as provider:
        token = provider.fetch_access_token(flow["redirect_uri"], code=code, code_verifier=flow["code_verifier"])
        if (verified := provider.parse_id_token(token, flow["nonce"])) is None:
            raise ValueError("it gave no ID token")
        claims = dict(verified)
        if not (isinstance(claims["sub"], str) and 0 < len(claims["sub"]) <= LONGEST_SUBJECT):
            raise ValueError("the ID token has no usable subject")
        if _wanted_claims() - claims.keys() and provider.server_metadata.get("userinfo_endpoint"):
            token["userinfo"] = verified  # Authlib then refuses an answer about another subject.
            claims = dict(provider.userinfo(token=token)) | claims
    return Person(claims["iss"], claims["sub"], claims)


def check_keys() -> None:
    """Raises Problem, whose cause says what is wrong."""
    from joserfc.jwk import KeySet

    with _provider() as provider:
        KeySet.import_key_set(provider.fetch_jwk_set())


def _wanted_claims() -> set[str]:
    wanted = {settings.OIDC_LOGIN_CLAIM}
    if "email" in wanted:
        wanted.add("email_verified")
    if settings.OIDC_ADMIN_GROUP:
        wanted.add(settings.OIDC_GROUPS_CLAIM)
    return wanted


@contextmanager
def _provider() -> Iterator["DjangoOAuth2App"]:
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError

    down = Problem("provider_down", _("The single sign-on service does not answer. Try again in a while."), 503)
    give_back()
    if not _threads.acquire(timeout=1):
        raise down
    try:
        yield _discover()
    # The errors of requests are OSErrors. The last four come of JSON in another shape than Authlib expects.
    except (AuthlibBaseError, JoseError, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        logger.warning("Single sign-on failed at %s: %r", settings.OIDC_ISSUER, error)
        if _is_outage(error):
            raise down from error
        message = _("The portal cannot accept the single sign-on service's answer. Its log tells an administrator why.")
        raise Problem("provider_mistrusted", message, 502) from error
    finally:
        _threads.release()


def _is_outage(error: Exception) -> bool:
    import requests

    if isinstance(error, requests.HTTPError):
        return error.response is not None and error.response.status_code >= 500
    is_silence = isinstance(error, requests.ConnectionError | requests.Timeout)
    return is_silence and not isinstance(error, requests.exceptions.SSLError)


def _discover() -> "DjangoOAuth2App":
    from authlib.integrations.django_client import OAuth

    scopes = ["openid", "profile", *({"email"} & _wanted_claims()), *settings.OIDC_SCOPES]
    provider: DjangoOAuth2App = OAuth().register(
        "provider",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET,
        # Authlib refuses a document that names another issuer than this address does.
        server_metadata_url=f"{settings.OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(dict.fromkeys(scopes)),
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )
    metadata = provider.load_server_metadata()
    for name in (*ENDPOINTS, *({"userinfo_endpoint"} & metadata.keys())):
        if not is_private_in_transit(metadata.get(name) or ""):
            raise ValueError(f"its {name} is missing, or is not HTTPS")
    methods = metadata.get("token_endpoint_auth_methods_supported") or []
    if "client_secret_post" in methods and "client_secret_basic" not in methods:
        provider.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
    return provider
