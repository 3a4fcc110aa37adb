"""What `hpcportal doctor` checks. Each fault comes with its remedy."""

import shutil
from collections.abc import Iterator
from typing import NamedTuple

from django.conf import settings
from django.core import checks
from django.db import Error as DatabaseError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from kombu.exceptions import OperationalError

from clusters import access
from clusters.access import host_keys, trials
from clusters.auth import rotation, single_sign_on
from clusters.models import Cluster
from clusters.problems import ClusterProblem
from clusters.transport.keys import fingerprint
from gateway import routing
from jobs.models import Job, Worker
from jobs.states import ACTIVE
from portal.celery import app
from portal.operations import go_live, health
from webapps import examining

LEAST_FREE_BYTES = 256 * 2**20


class Result(NamedTuple):
    subject: str
    text: str
    remedy: str = ""  # Only a fault has one.


def examine(for_going_live: bool = False) -> Iterator[Result]:
    yield from _settings()
    yield _broker()
    database = _database()
    yield database
    if not database.remedy:
        yield _stored_secrets()
        yield _workers()
        if settings.OIDC_ISSUER:
            yield Result("single sign-on", *single_sign_on.examine())
        gateways = health.of_gateways()
        yield from _gateways(gateways)
        yield from _clusters([address for address in routing.addresses() if gateways.get(address, True)])
        yield from (Result("web applications", *found) for found in examining.examine())
        if for_going_live:
            yield from (Result(name, *found) for name, check in go_live.CHECKS.items() for found in check())


def _settings() -> Iterator[Result]:
    for message in checks.run_checks(include_deployment_checks=settings.HTTPS):
        if not message.is_silenced():
            yield Result("settings", message.msg, message.hint or "See docs/reference/settings.md.")
    if settings.HTTPS and not settings.SITE_HOSTS:
        yield Result("settings", "only loopback's host names are allowed", "Set PORTAL_ALLOWED_HOSTS.")
    for file in settings.CREDENTIAL_KEYS_FILE.parent.iterdir():
        if file.stat().st_mode & 0o007:
            yield Result("settings", f"anyone can read {file}", f"chmod 600 {file}")
    free = shutil.disk_usage(settings.UPLOAD_DIR).free
    remedy = "Free some space, or move PORTAL_DATA_DIR." if free < LEAST_FREE_BYTES else ""
    yield Result("settings", f"{settings.DATA_DIR} has {free // 2**20} MB free", remedy)


def _broker() -> Result:
    if settings.EMBEDDED:
        return Result("broker", "none is needed in embedded mode")
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except OperationalError as error:
        return Result("broker", str(error), "Start Redis, or correct PORTAL_BROKER_URL.")
    return Result("broker", "Redis answers")


def _database() -> Result:
    try:
        executor = MigrationExecutor(connection)
    except DatabaseError as error:
        return Result("database", str(error).splitlines()[0], "Start it, or correct PORTAL_DATABASE_URL.")
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return Result("database", "it is not migrated to this release", "Run `hpcportal manage migrate`.")
    return Result("database", f"{connection.display_name} answers, and is migrated")


def _stored_secrets() -> Result:
    unreadable, total = rotation.count_unreadable()
    if unreadable:
        remedy = f"Put the site's own {settings.CREDENTIAL_KEYS_FILE} back. Until then, users must sign in again."
        return Result("secrets", f"{unreadable} of {total} stored credentials cannot be decrypted", remedy)
    return Result("secrets", "every stored credential can be decrypted")


def _workers() -> Result:
    if count := Worker.alive().count():
        return Result("workers", f"{count} running")
    if not settings.EMBEDDED:
        return Result("workers", "none has been woken lately", "Start `hpcportal worker` and `hpcportal beat`.")
    if Job.objects.filter(state__in=ACTIVE).exists():
        return Result("workers", "jobs are waiting to be followed", "Start `hpcportal serve`.")
    return Result("workers", "`hpcportal serve` is not running, and no job waits for it")


def _gateways(gateways: dict[str, bool]) -> Iterator[Result]:
    for address, answers in gateways.items():
        if answers:
            yield Result("gateway", f"the one on {address} answers")
        else:
            remedy = "Start `hpcportal gateway`, with the same settings and secrets as the other processes."
            yield Result("gateway", f"the one on {address} does not answer, so no cluster can be reached", remedy)


def _clusters(gateways: list[str]) -> Iterator[Result]:
    clusters = health.of_clusters()
    if not clusters:
        yield Result("clusters", "there is none", "Run `hpcportal cluster add` or `hpcportal site import`.")
    for each in clusters:
        subject = f"cluster {each.cluster.name}"
        for address in gateways:
            source = subject if len(gateways) == 1 else f"{subject}, from {address}"
            reached = Result(source, *_connection(each.cluster, address))
            yield reached
            if not reached.remedy:
                yield from (Result(source, *found) for found in trials.of_the_ways.at(address, each.cluster, address))
        if each.problem and each.problem.code == "scheduler_down" and each.active_jobs:
            yield Result(subject, each.problem.message, "Start the scheduler, or check the prologue for commands.")
        if not each.cluster.applications.filter(queues__is_open=True).exists():
            yield Result(subject, "no application has an open queue", "Add one in the admin.")


def _connection(cluster: Cluster, gateway: str) -> tuple[str, str]:
    first_hop = cluster.endpoint.hops[0]
    try:
        with access.explained(cluster):
            key = host_keys.shown_by.at(gateway, first_hop)
    except ClusterProblem as problem:
        return problem.message, f"Check that this machine can reach {first_hop.host} on port {first_hop.port}."
    if key not in first_hop.host_keys or not cluster.host_keys:
        text = f"{first_hop.host} shows the host key {fingerprint(key)}, and the cluster's keys are not all pinned"
        return text, "Check the host key, and pin it with “Test connection” in the admin."
    return f"{first_hop.host} answers with its pinned host key", ""
