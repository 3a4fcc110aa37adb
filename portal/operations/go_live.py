"""What `hpcportal doctor --go-live` adds: a site may work, and still not be ready for its users."""

import http.client
import smtplib
import ssl
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from django.conf import settings
from django.core import mail
from django.urls import reverse
from django.utils import timezone

from accounts.models import AuditEntry, User
from clusters.models import Application, Cluster
from jobs.planning.launches import LOOPBACK
from jobs.states import State
from portal.environment import VARIABLES
from portal.models import Centre
from portal.operations import backup

HTTPS_PORT, SECONDS = 443, 10
CERTIFICATE_DAYS, BACKUP_DAYS = 7, 2
Findings = Iterator[tuple[str, str]]  # Each is a text and, for a fault, its remedy.


def _https() -> Findings:
    hosts = [host for host in settings.SITE_HOSTS if host not in LOOPBACK and not host.startswith(".")]
    if not hosts or "*" in hosts:
        yield "the site has no host name of its own", "Set PORTAL_ALLOWED_HOSTS to the name that users will type."
    elif settings.TRUSTED_PROXIES:
        yield from _through_the_proxy(hosts[0])
    elif settings.TLS_CERTIFICATE:  # Only `serve` knows its port.
        try:
            certificate = x509.load_pem_x509_certificates(Path(settings.TLS_CERTIFICATE).read_bytes())[0]
        except (OSError, ValueError):
            yield (
                "PORTAL_TLS_CERTIFICATE cannot be read as a certificate",
                "Give it a PEM file that the portal may read.",
            )
        else:
            yield _expiry(certificate)
    else:
        yield "the site speaks plain HTTP", "Put a proxy before it, and name that in PORTAL_TRUSTED_PROXIES."


def _through_the_proxy(host: str) -> Findings:
    client = http.client.HTTPSConnection(host, HTTPS_PORT, timeout=SECONDS, context=ssl.create_default_context())
    try:
        with closing(client):
            client.connect()
            certificate = x509.load_der_x509_certificate(client.sock.getpeercert(binary_form=True) or b"")
            client.request("GET", reverse(settings.LOGIN_URL))
            answer = client.getresponse()
    except ssl.SSLCertVerificationError as error:
        remedy = "Serve a valid one with its whole chain. If your own authority made it, have this machine trust that."
        yield f"the certificate of {host} is not trusted: {error.verify_message}", remedy
        return
    except (OSError, http.client.HTTPException) as error:
        yield f"https://{host}/ does not answer: {error}", "Start the proxy, and check the DNS and the firewall."
        return
    yield _expiry(certificate)
    if answer.status == 200 and settings.CSRF_COOKIE_NAME in answer.getheader("Set-Cookie", ""):
        yield f"https://{host}/ leads to the sign-in page", ""
        return
    remedy = {
        301: "Have the proxy set X-Forwarded-Proto, and name its address in PORTAL_TRUSTED_PROXIES.",
        400: "Have the proxy pass the Host header on.",
    }.get(answer.status, "Start `hpcportal serve`, and point the proxy at its port.")
    yield f"https://{host}/ answers {answer.status}, and not with the sign-in page", remedy


def _expiry(certificate: x509.Certificate) -> tuple[str, str]:
    end = certificate.not_valid_after_utc
    is_near = end - datetime.now(UTC) < timedelta(days=CERTIFICATE_DAYS)
    return f"the certificate is valid until {end:%Y-%m-%d}", "Renew it." if is_near else ""


def _addresses() -> Findings:
    """If all visitors seem to be one, then one's failed sign-ins keep all the others out."""
    last = AuditEntry.objects.filter(action=AuditEntry.Action.SIGNED_IN).exclude(address="").first()
    if last is None:
        yield "nobody has signed in yet", "Sign in from another machine."
    elif _is_a_visitors(last.address):
        yield f"the last sign-in came from {last.address}, and not from the proxy", ""
    else:
        remedy = "Have the proxy set X-Forwarded-For, and name only proxies in PORTAL_TRUSTED_PROXIES. "
        yield (
            f"the last sign-in came from {last.address}, which is no visitor's own address",
            remedy + "Then sign in from another machine.",
        )


def _is_a_visitors(text: str) -> bool:
    with suppress(ValueError):
        address = ip_address(text)
        return not (address.is_loopback or any(address in network for network in settings.TRUSTED_PROXIES))
    return False


def _production() -> Findings:
    if "sqlite" in settings.DATABASES["default"]["ENGINE"]:
        remedy = "Run `hpcportal backup`, set PORTAL_DATABASE_URL to PostgreSQL, and run `hpcportal restore`."
        yield "the database is SQLite", remedy
    else:
        yield "the database is PostgreSQL", ""
    if settings.EMBEDDED:
        remedy = "Set PORTAL_BROKER_URL, and run `hpcportal gateway`, `hpcportal worker` and `hpcportal beat`."
        yield "one process does all the work", remedy
    else:
        yield "the gateway and the workers are processes of their own", ""


def _administrators() -> Findings:
    """Those from the identity provider have no password here, and their second factor is the provider's to ask for."""
    local = [user for user in User.objects.filter(is_staff=True, is_active=True) if user.has_usable_password()]
    if not any(user.is_superuser for user in local):
        remedy = "Run `hpcportal manage createsuperuser`, so that one can get in while single sign-on is down."
        yield "no superuser has a password", remedy
    for user in local:
        if user.has_second_factor:
            yield f"{user} has a second factor", ""
        else:
            yield f"{user} has no second factor", "They turn it on under “Second factor”, in their account's menu."


def _mail() -> Findings:
    if "dummy" in settings.EMAIL_BACKEND:
        yield "no mail is sent", "Set PORTAL_EMAIL_URL and PORTAL_EMAIL_FROM."
        return
    try:
        with mail.get_connection():
            pass
    except (OSError, smtplib.SMTPException) as error:
        yield f"{settings.EMAIL_HOST} does not let the portal in: {error}", "Correct PORTAL_EMAIL_URL."
    else:
        yield f"{settings.EMAIL_HOST} lets the portal in", ""
    if settings.DEFAULT_FROM_EMAIL.endswith("@localhost"):
        yield f"the sender is {settings.DEFAULT_FROM_EMAIL}", "Set PORTAL_EMAIL_FROM to an address of your domain."
    if not User.objects.filter(is_superuser=True, is_active=True).exclude(email="").exists():
        yield "no superuser has an address for alerts", "Give one an e-mail address under “Users” in the admin."


def _support() -> Findings:
    if contact := Centre.current().support_contact:
        yield f"users are sent to {contact}", ""
    else:
        yield "users are not told whom to ask", "Give a support contact under “Centre” in the admin."


def _jobs() -> Findings:
    """The test job of `hpcportal cluster add` does not count: it needs no worker, and leaves no record."""
    for cluster in Cluster.objects.all():
        if cluster.in_maintenance:
            yield f"{cluster.name} is in maintenance", "Untick “In maintenance” on it in the admin."
        if cluster.jobs.filter(state=State.COMPLETED).exists():
            yield f"a job has completed on {cluster.name}", ""
        else:
            yield f"no job has completed on {cluster.name}", "Sign in with an ordinary login, and submit one."


def _sign_in_cap() -> Findings:
    if 0 < (cap := settings.SIGNIN_CLUSTER_CAP) <= int(VARIABLES["PORTAL_SIGNIN_CLUSTER_CAP"][1]):  # Its default.
        yield (
            f"after {cap} failed logins to a cluster in ten minutes, everyone has to wait",
            "Have the login nodes exempt the portal from fail2ban and sshd's penalties. "
            "Then set PORTAL_SIGNIN_CLUSTER_CAP=0.",
        )
    else:
        yield f"the cap on a cluster's failed logins is {cap or 'lifted'}", ""


def _applications_domain() -> Findings:
    if not Application.objects.web().exists():
        yield "none is needed, since no web application is offered", ""
    elif settings.APPS_DOMAIN.rpartition(".")[2] in ("", "localhost"):
        yield (
            "other machines cannot open web applications",
            "Set PORTAL_APPS_DOMAIN to a domain with a wildcard record.",
        )
    else:
        yield f"sessions are served under {settings.APPS_DOMAIN}", ""


def _backup() -> Findings:
    remedy = "Run `hpcportal backup` every day."
    if at := backup.last_written_at():
        is_old = timezone.now() - at > timedelta(days=BACKUP_DAYS)
        yield f"the last was written on {timezone.localtime(at):%Y-%m-%d at %H:%M}", remedy if is_old else ""
    else:
        yield "none is known", remedy


# docs/how-to/admin/go-live.md is tested against these names.
CHECKS: dict[str, Callable[[], Findings]] = {
    "https": _https,
    "addresses": _addresses,
    "production": _production,
    "administrators": _administrators,
    "mail": _mail,
    "support": _support,
    "jobs": _jobs,
    "sign-in cap": _sign_in_cap,
    "applications' domain": _applications_domain,
    "backup": _backup,
}
