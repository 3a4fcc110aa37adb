"""What `hpcportal doctor` checks of web applications. Each gives a text and, for a fault, its remedy."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cryptography import x509
from django.conf import settings

from clusters import access
from clusters.models import Application, Cluster
from clusters.problems import ClusterProblem
from jobs.models import Session
from jobs.models.session import new_label
from jobs.planning.launches import lacks_a_domain
from jobs.states import State
from webapps import tunnels

HTTPS_PORT, SECONDS = 443, 5
Finding = tuple[str, str]


def examine() -> Iterator[Finding]:
    clusters = Cluster.objects.filter(applications__in=Application.objects.web()).distinct()
    if clusters or settings.APPS_DOMAIN:
        yield from _domain()
    yield from map(_way_to_a_node, clusters)


def _domain() -> Iterator[Finding]:
    if lacks_a_domain():
        yield (
            "sessions have no host names, so none can be opened",
            "Set PORTAL_APPS_DOMAIN. See docs/how-to/admin/web-applications.md.",
        )
    elif settings.APPS_DOMAIN.rpartition(".")[2] in ("", "localhost"):
        yield "sessions are served under localhost, which only this machine's browsers reach", ""
    else:
        host, names = f"{new_label()}.{settings.APPS_DOMAIN}", f"*.{settings.APPS_DOMAIN}"
        try:
            address = socket.getaddrinfo(host, None)[0][4][0]
        except OSError:
            yield f"{names} is not in the DNS", "Add a wildcard record that leads to the portal."
            address = ""
        else:
            yield f"{names} leads to {address}", ""
        if settings.HTTPS and (address or settings.TLS_CERTIFICATE):
            yield _certificate(host, names)


def _certificate(host: str, names: str) -> Finding:
    remedy = f"Serve a certificate that covers {names}."
    if settings.TLS_CERTIFICATE and not settings.TRUSTED_PROXIES:
        covers = names in _names_in(settings.TLS_CERTIFICATE)
        return f"PORTAL_TLS_CERTIFICATE {'covers' if covers else 'does not cover'} {names}", "" if covers else remedy
    try:
        with socket.create_connection((host, HTTPS_PORT), SECONDS) as sock:
            ssl.create_default_context().wrap_socket(sock, server_hostname=host).close()
    except OSError as error:
        return f"no trusted HTTPS connection could be made to {names}: {error}", remedy
    return f"the certificate of {names} is trusted", ""


def _names_in(file: str) -> list[str]:
    with suppress(ValueError, x509.ExtensionNotFound):
        extensions = x509.load_pem_x509_certificates(Path(file).read_bytes())[0].extensions
        found = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        return [name.lower() for name in found.get_values_for_type(x509.DNSName)]
    return []


def _way_to_a_node(cluster: Cluster) -> Finding:
    """The portal has no login of its own, so it takes a session that is running. Nothing is sent to that."""
    running = Session.objects.filter(job__cluster=cluster, job__state=State.RUNNING, own_port=0).exclude(port=0)
    newest = running.select_related("job__registration__cluster").order_by("-pk")[:20]
    session = next((each for each in newest if access.can_connect(each.job.registration)), None)
    if session is None:
        return f"the way to the nodes of {cluster.name} was not tried: launch a session, and run this again", ""
    try:
        tunnels.try_out(session.job.registration, session.pk)
    except ClusterProblem as problem:
        remedy = "Let the login node reach the nodes' high ports, or let users into the nodes of their jobs."
        return f"{session.host} of {cluster.name} is not reached: {problem.detail or problem.message}", remedy
    return f"a session on {session.host} of {cluster.name} is reached", ""
