"""Learn a cluster's scheduler, queues and stage root from one login."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from clusters import access
from clusters.access import host_keys
from clusters.auth.logins import Login
from clusters.info import overview
from clusters.models import Cluster
from clusters.schedulers.registry import SCHEDULERS
from clusters.schedulers.status import Overview
from clusters.transport.connection import Connection
from clusters.transport.shell import command
from common.problems import Problem

STAGE_ROOTS = ("/stage/{user}", "/scratch/{user}", "/scratch/users/{user}", "/work/{user}")


@dataclass(frozen=True)
class Discovery:
    version: str
    stage_root: str
    overview: Overview
    login: str = ""  # Of the user who has looked.
    groups: Sequence[str] = ()


def cluster_at(name: str, host: str, port: int) -> Cluster:
    """The cluster of that name, or a new one that is not saved yet."""
    cluster = Cluster.objects.filter(name=name).first() or Cluster(name=name, host=host, port=port)
    if (cluster.host, cluster.port) != (host, port):
        message = _("There is a cluster “%(name)s” already, at %(host)s port %(port)s. Choose another name.")
        raise Problem("name_taken", message % {"name": name, "host": cluster.host, "port": cluster.port})
    return cluster


def host_key_of(cluster: Cluster) -> str:
    """The pinned key if there is one: replacing it is for the admin's "Test connection". Else the key to confirm."""
    with access.explained(cluster):
        return cluster.endpoint.host_keys[0] if cluster.host_keys else host_keys.first_unpinned(cluster.endpoint)


def discover(login: Login) -> Discovery:
    """Sets the scheduler of `login.cluster` if it has none. Saves nothing."""
    cluster, connection = login.cluster, login.connection
    # A cluster's jobs and queues belong to the scheduler that it has.
    if saved := Cluster.objects.filter(pk=cluster.pk).exclude(scheduler=cluster.scheduler).first():
        message = _("There is a cluster “%(name)s” already, with %(scheduler)s. Choose another name.")
        raise Problem("name_taken", message % {"name": saved.name, "scheduler": saved.adapter.title})
    with access.explained(cluster):
        cluster.scheduler, version = _detect_scheduler(connection, cluster.scheduler)
        folders = [root.replace("{user}", login.unix_user.login) for root in STAGE_ROOTS]
        replies = connection.run_all([command("test", "-d", folder, "-a", "-w", folder) for folder in folders])
        stage_root = next((root for root, reply in zip(STAGE_ROOTS, replies, strict=True) if reply.ok), "~/jobs")
        user = login.unix_user
        return Discovery(version, stage_root, overview.ask(connection, cluster), user.login, user.groups)


def how_users_log_in(login: Login) -> str:
    """What the set-up's own login has shown, and what the portal will therefore do for users."""
    cluster, admission = login.cluster, login.connection.admission
    if cluster.certificate_authority:
        return _("The portal will log in for users with certificates from the site's authority.")
    if login.key and login.key.certificate:
        return _(
            "This login needed a certificate. Users can give their own. With “certificate_authority” in the site file, "
            "the portal gets them itself."
        )
    if login.key and admission.used_code:
        return _("This login needed a key and a second factor. Users give both, and the portal keeps their connection.")
    if login.key:
        return _("This login used a key. Users can give a key of their own, or a password if the cluster takes one.")
    if cluster.allows_keys and admission.takes_keys and (cluster.keys_after_code or not admission.used_code):
        return _("Users log in as you did, once. The portal then installs a key for them, if they want one.")
    if login.used_second_factor:
        return _("This login needed a second factor. Users answer it once, and the portal keeps their connection.")
    return _("Users log in with a password, which the portal keeps for 12 hours.")


def _detect_scheduler(connection: Connection, wanted: str) -> tuple[str, str]:
    # Any host can run jobs without a scheduler, so that has to be asked for.
    names = [wanted] if wanted else [name for name, scheduler in SCHEDULERS.items() if scheduler.prefix]
    adapters = {name: SCHEDULERS[name]() for name in names}
    replies = connection.run_all([adapter.version_command() for adapter in adapters.values()])
    versions = {name: adapters[name].parse_version(reply) for name, reply in zip(names, replies, strict=True)}
    found = {name: version for name, version in versions.items() if version}
    if len(found) > 1:
        message = _("This host has several schedulers: %s. Say which one to use.")
        raise Problem("several_schedulers", message % ", ".join(found))
    if not found:
        message = _(
            "No scheduler that the portal knows was found (it looked for %s). If its commands need a module, give "
            "a prologue such as “module load slurm”. For a machine without a scheduler, choose “direct”."
        )
        raise Problem("unknown_scheduler", message % ", ".join(names))
    name, version = found.popitem()
    if not adapters[name].supports(version):
        message = _("This host has %(scheduler)s %(version)s, which the portal does not support.")
        raise Problem("unknown_scheduler", message % {"scheduler": adapters[name].title, "version": version})
    return name, version
