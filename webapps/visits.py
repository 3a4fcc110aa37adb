"""Who is let into a session: its owner, for as long as the sign-in or the token lasts with which they opened it."""

import hashlib
import secrets
from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.contrib.sessions.models import Session as SignIn
from django.db.models import Q
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.models import ApiToken
from clusters import access
from clusters.models.cluster import admits
from common.problems import Problem
from jobs.explanations import explain
from jobs.models import Session
from jobs.models.session import WebState
from webapps import origins
from webapps.models import Visit

ENTRANCE = "/.hpcportal/enter"
LINK_LASTS = timedelta(seconds=60)
RENEWAL_PRECISION = timedelta(minutes=10)


class Grant(NamedTuple):
    session_id: int
    credential: str


def new_link(request: HttpRequest, session: Session, credential: str, target: str = "/") -> str:
    """Raises Problem."""
    access.check_admitted(session.job.registration)
    check_ready(session)
    origin, ticket = origins.of(session, request), secrets.token_urlsafe(32)
    Visit.objects.create(session=session, credential=credential, ticket=_digest(ticket), target=target)
    portal_url = request.build_absolute_uri("/").rstrip("/")
    Session.objects.filter(pk=session.pk).update(portal_url=portal_url, idle_ends_at=None, opens=None)
    audit.record("session_opened", job=str(session.job_id), name=session.job.name)
    return f"{origin}{ENTRANCE}?ticket={ticket}"


def check_ready(session: Session) -> None:
    if session.state is WebState.ENDED:
        raise Problem("session_ended", " ".join([_("This session has ended."), explain(session.job)]), 410)
    if session.state is not WebState.READY:
        raise Problem("not_ready", _("This session is not ready yet."), 409)


def redeem(session: Session, ticket: str) -> tuple[str, str] | None:
    """The cookie, and where the link leads. None unless this is its first use, and in time."""
    cookie, visit = secrets.token_urlsafe(32), Visit.objects.filter(session=session, ticket=_digest(ticket))
    if not visit.filter(cookie="", created_at__gt=timezone.now() - LINK_LASTS).update(cookie=_digest(cookie)):
        return None
    return cookie, visit.get().target


def by_cookie(session: Session, cookies: Collection[str]) -> Grant | None:
    visits = Visit.objects.filter(session=session, cookie__in=[_digest(cookie) for cookie in cookies])
    credentials = _lasting(list(visits.values_list("credential", flat=True)))
    return Grant(session.pk, credentials.pop()) if credentials and _is_open_to_its_owner(session) else None


def by_token(session: Session, token: ApiToken) -> Grant | None:
    is_owners = token.user_id == session.job.user_id and _is_open_to_its_owner(session)
    return Grant(session.pk, token.digest) if is_owners else None


def withdrawn(grants: Collection[Grant]) -> set[Grant]:
    """By the database, since another process may have ended a sign-in."""
    credentials = _lasting({grant.credential for grant in grants})
    rows = Session.objects.filter(
        pk__in={grant.session_id for grant in grants}, job__user__is_active=True, job__registration__is_active=True
    ).values_list("pk", "job__cluster__groups", "job__registration__groups")
    sessions = {pk for pk, allowed, groups in rows if admits(allowed, groups)}
    return {grant for grant in grants if grant.credential not in credentials or grant.session_id not in sessions}


def renew(grants: Collection[Grant]) -> None:
    """Work in a session keeps its user signed in, as work in the portal's own pages would."""
    now = timezone.now()
    end = now + timedelta(seconds=settings.SESSION_COOKIE_AGE)
    sign_ins = SignIn.objects.filter(pk__in={grant.credential for grant in grants})
    if due := list(sign_ins.filter(expire_date__range=(now, end - RENEWAL_PRECISION)).values_list("pk", flat=True)):
        SignIn.objects.filter(pk__in=due).update(expire_date=end)


def forget_old() -> None:
    unused = Q(cookie="", created_at__lt=timezone.now() - LINK_LASTS)
    # A tab that was left open is still told why its session has ended.
    Visit.objects.filter(unused | Q(session__job__ended_at__lt=timezone.now() - timedelta(days=1))).delete()


def _is_open_to_its_owner(session: Session) -> bool:
    registration = session.job.registration
    is_active = registration.is_active and registration.user.is_active
    return is_active and admits(registration.cluster.groups, registration.groups)


def _lasting(credentials: Collection[str]) -> set[str]:
    now = timezone.now()
    found = set(SignIn.objects.filter(pk__in=credentials, expire_date__gt=now).values_list("pk", flat=True))
    tokens = ApiToken.objects.filter(digest__in=set(credentials) - found, expires_at__gt=now)
    return found | set(tokens.values_list("digest", flat=True))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
