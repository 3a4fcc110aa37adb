"""Ask a cluster for a user's budget, seldom, and keep the answer."""

from dataclasses import asdict, replace
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from budgets import disks
from budgets.models import Budget
from clusters import access
from clusters.access import calls
from clusters.models import Registration
from clusters.problems import ClusterProblem

FRESH_FOR = timedelta(minutes=5)  # Slurm counts the use of running jobs no more often, by default.
LEFT_ALONE_FOR = timedelta(seconds=30)
TIMEOUT = 60


def known(registration: Registration) -> Budget:
    """Asks no cluster."""
    budget = Budget.objects.filter(registration=registration).first() or Budget()
    budget.registration = registration
    return budget


def current(registration: Registration) -> Budget:
    refresh(registration)
    return known(registration)


def refresh(registration: Registration) -> bool:
    """Whether it has asked. Of several requests at once, only one does."""
    budget, now = Budget.objects.get_or_create(registration=registration)[0], timezone.now()
    row = Budget.objects.filter(registration=registration)
    if not (_is_stale(budget) and row.filter(asked_at=budget.asked_at).update(asked_at=now)):
        return False
    try:
        _ask(registration)
    except ClusterProblem as problem:
        row.update(problem=problem.code, problem_detail=problem.detail)
    return True


def _is_stale(budget: Budget) -> bool:
    if budget.asked_at is None:
        return True
    age = timezone.now() - budget.asked_at
    has_changed = Q(started_at__gt=budget.asked_at) | Q(ended_at__gt=budget.asked_at)
    return age > LEFT_ALONE_FOR and (
        age > FRESH_FOR
        or bool(budget.problem)
        or budget.is_being_read
        or budget.registration.jobs.filter(has_changed).exists()
    )


def _ask(registration: Registration) -> None:
    cluster, row = registration.cluster, Budget.objects.filter(registration=registration)
    if not access.can_connect(registration):
        raise ClusterProblem(cluster, "sign_in_needed")
    folders = {"home": registration.home} if registration.home else {}
    folders["stage"] = registration.stage_root
    commands = [cluster.adapter.allocations_command(registration.login), *map(disks.command, folders.values())]
    with access.connect(registration) as connection:
        counted, *replies = calls.ask(connection, registration, commands, calls.Need.ROUTINE, TIMEOUT)
        found = [disks.parse(reply, *folder) for reply, folder in zip(replies, folders.items(), strict=True)]
        row.update(told_disks=[*map(asdict, _joined(found))])  # Which stand even if the scheduler is down.
        allocations = cluster.adapter.parse_allocations(counted, registration.login)
    told = allocations and asdict(allocations)
    row.update(told_allocations=told, checked_at=timezone.now(), problem="", problem_detail="")


def _joined(found: list[disks.Disk]) -> list[disks.Disk]:
    """As one, if both folders are under the same limits."""
    limits = {
        (disk.mount, disk.file_system_bytes, *((each.holder, each.limit) for each in disk.quotas)) for disk in found
    }
    is_one = len(limits) == 1 and found[0].mount
    return [replace(found[0], purposes=[disk.purposes[0] for disk in found])] if is_one else found
