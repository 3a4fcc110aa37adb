"""For `doctor`: does each way in which the portal logs in to a cluster still work?"""

from collections import defaultdict

from django.utils import translation

import gateway
from clusters.access import authority, connections, logging_in, ways
from clusters.models import Cluster, Registration
from clusters.problems import ClusterProblem
from gateway import routing

MOST_TRIED = 2  # One user's may fail for reasons of their own.
TRIAL_LOGIN = "hpcportal-doctor"
REMEDIES = {
    "certificate": "Check that sshd's TrustedUserCAKeys has the authority's public key, and that the clocks agree.",
    "key": "Check that sshd reads authorized_keys, and the cluster's addresses of the portal.",
}
SIGNING_REMEDY = "Check certificate_authority in the site file, and that the gateway's user can read or run it."

Found = tuple[str, str]  # What was found, and a remedy if it is a fault.


@gateway.verb
def of_the_ways(cluster: Cluster, address: str) -> list[Found]:
    """For the users of the gateway at that address, which is where it is to be called."""
    users: defaultdict[str, list[Registration]] = defaultdict(list)
    for registration in Registration.objects.active().filter(cluster=cluster.pk, user__is_active=True).order_by("-pk"):
        if routing.address_of(registration.login) == address:
            users[ways.of(registration).code].append(registration)
    found = []
    with translation.override(None):
        if cluster.certificate_authority and not users["certificate"]:
            found.append(_unused_authority(cluster, [each for own in users.values() for each in own]))
        # A password is not tried, since a refusal would count towards locking its account.
        found += [_logging_in(code, users[code]) for code in REMEDIES if users[code] and not cluster.in_maintenance]
    if users["password"]:
        found.append((f"users whose password is held: {len(users['password'])}", ""))
    if held := sum(bool(connections.pool.find(connections.Owner.of(each))) for each in users["connection"]):
        found.append((f"users whose connection is held, and who must reconnect if the gateway stops: {held}", ""))
    return found


def _unused_authority(cluster: Cluster, registrations: list[Registration]) -> Found:
    """Nobody logs in by it, which may be because the cluster refuses its certificates."""
    proven = [each.login for each in registrations if each.home and authority.may_sign(cluster, each.login)]
    try:
        if not proven:
            authority.signed_key(cluster, TRIAL_LOGIN)
            return "its certificate authority signs; a login is tried once somebody has signed in", ""
        with logging_in.explained(cluster):
            logging_in.log_in(cluster, authority.authenticator(cluster, proven[0])).close()
    except ClusterProblem as problem:
        return _fault("certificate", problem)
    return "a login with a certificate works", ""


def _logging_in(code: str, registrations: list[Registration]) -> Found:
    for registration in registrations[:MOST_TRIED]:
        try:
            with logging_in.explained(registration.cluster):
                ways.log_in(registration).close()
        except ClusterProblem as problem:
            fault = _fault(code, problem)
        else:
            return f"a login with a {code} works", ""
    return fault


def _fault(code: str, problem: ClusterProblem) -> Found:
    if problem.code == "authority_failed":
        return f"its certificate authority does not sign: {problem.__cause__}", SIGNING_REMEDY
    cause = "it was refused" if problem.code in ("sign_in_needed", "key_refused") else problem.message
    return f"a login with a {code} fails: {cause}", REMEDIES[code]
