"""What a job would take of its user's allocation."""

import math
from dataclasses import dataclass

from budgets.models import Budget
from clusters.schedulers.allocations import Limit
from clusters.transport.paths import RemotePath
from jobs.planning.plan import Plan


@dataclass(frozen=True)
class Cost:
    account: str
    limit: Limit
    minutes: int  # If all of its tasks and continuations reach their time limits.
    outcome: str
    is_engine_only: bool  # The jobs that a workflow engine submits are charged too, and cannot be foreseen.


OUTCOMES = FITS, MAY_RUN_OUT, WILL_WAIT = ("fits", "may_run_out", "will_wait")


def costs(budget: Budget, plan: Plan, continuations: int) -> list[Cost]:
    allocations = budget.allocations
    if allocations is None:
        return []
    runs = (len(plan.request.array.indices) if plan.request.array else 1) * (1 + continuations)
    found = []
    for charge in budget.registration.cluster.adapter.charges(allocations, plan.spec(RemotePath(), "")):
        left, minutes = charge.limit.left_minutes, math.ceil(charge.minutes * runs)
        is_held = allocations.is_enforced and (charge.minutes > left if allocations.holds_jobs else not left)
        outcome = FITS if minutes <= left else WILL_WAIT if is_held else MAY_RUN_OUT
        found.append(Cost(charge.account, charge.limit, minutes, outcome, plan.placer.application.engine_submits))
    return found
