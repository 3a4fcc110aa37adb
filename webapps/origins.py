"""Each session is served under a host name of its own, so that a browser keeps it apart from all else."""

import re

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port
from django.utils.translation import gettext as _

from common.problems import Problem
from jobs.models import Session
from jobs.planning.launches import LOOPBACK


def domain() -> str:
    """Browsers send every name under `localhost` to loopback."""
    return settings.APPS_DOMAIN or "localhost"


def label_in(request: HttpRequest) -> str:
    """Empty for a request to the portal itself."""
    label, _dot, rest = split_domain_port(request.META.get("HTTP_HOST", ""))[0].partition(".")
    return label if rest == domain() and re.fullmatch("[0-9a-f]{24}", label) else ""


def of(session: Session, request: HttpRequest) -> str:
    """For a request to the portal, whose scheme and port it shares. Raises Problem."""
    host, port = split_domain_port(request.get_host())
    if not (settings.APPS_DOMAIN or host in LOOPBACK):
        message = _("No session can be opened here until an administrator sets PORTAL_APPS_DOMAIN.")
        raise Problem("no_apps_domain", message, 409)
    return f"{request.scheme}://{session.label}.{domain()}{port and ':'}{port}"
