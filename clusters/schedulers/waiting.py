"""Why a job has not started, in the same words for every scheduler. Each adapter has a table from its own reasons."""

import re
from collections.abc import Sequence

from clusters.schedulers.findings import MAX_VALUE_LENGTH, gettext_noop
from clusters.schedulers.reports import Wait

# A pattern for the start of a reason, and its code. Named groups are the sentence's values. The first match counts.
Rules = Sequence[tuple[str, str]]

_PASSING = {
    "resources": gettext_noop("It is waiting for other jobs to free what it asks for, and will start by itself."),
    "priority": gettext_noop("It is waiting behind jobs with a higher priority, and will start in its turn."),
    "dependency": gettext_noop("It is waiting for a job that it depends on."),
    "start_time": gettext_noop("It is waiting for the start time that it was given."),
    "array_throttle": gettext_noop(
        "As many of its tasks are running as may run at once, and the others will start as those end."
    ),
    "licences": gettext_noop("It is waiting for a software licence, and will start when one is free."),
    "reservation": gettext_noop("It is waiting for its reservation to begin, or to have room."),
    "reserved": gettext_noop(
        "It is waiting because it would run into reserved time, such as maintenance; a shorter wall time may let it "
        "start sooner."
    ),
    "hours": gettext_noop("It is waiting for the hours in which its queue runs jobs."),
    "nodes_unavailable": gettext_noop(
        "It is waiting for nodes that are down or reserved; if that lasts, ask the administrators."
    ),
    "queue_stopped": gettext_noop(
        "Its queue is not starting jobs at present: wait for the administrators to start it, or use another queue."
    ),
    "preparing": gettext_noop("The scheduler is getting it ready, and it will go on by itself."),
    "user_jobs": gettext_noop("You are running as many jobs as you may, so it is waiting for one of them to end."),
}
# The scheduler gives the same reason whether or not waiting will help.
_UNCERTAIN = {
    "user_cpus": gettext_noop(
        "You may use only so many CPUs at once, so it is waiting for your other jobs to end; if it is over that limit"
        " by itself, submit it again with fewer."
    ),
    "user_gpus": gettext_noop(
        "You may use only so many GPUs or other devices at once, so it is waiting for your other jobs to end; if it "
        "is over that limit by itself, submit it again with fewer."
    ),
    "user_memory": gettext_noop(
        "You may use only so much memory at once, so it is waiting for your other jobs to end; if it is over that "
        "limit by itself, submit it again with less."
    ),
    "user_nodes": gettext_noop(
        "You may use only so many nodes at once, so it is waiting for your other jobs to end; if it is over that "
        "limit by itself, submit it again with fewer."
    ),
    "user_limit": gettext_noop(
        "You may use only so much of a resource at once, so it is waiting for your other jobs to end; if it is over "
        "that limit by itself, submit it again with less."
    ),
    "shared_limit": gettext_noop(
        "Your account, group or queue may use only so much at once, so it is waiting for other jobs to end; if it is "
        "over that limit by itself, submit it again with less."
    ),
    "allowance": gettext_noop(
        "Too little is left of the computing time that you or your account may use: wait for it to be renewed, ask "
        "for less, or ask the administrators for more."
    ),
    "limit": gettext_noop(
        "A limit on usage is keeping it waiting until other jobs end; if it is over that limit by itself, submit it "
        "again with less."
    ),
    "short_of": gettext_noop(
        "It is waiting for enough %(resource)s to be free; if no node has that much, submit it again with less."
    ),
    "no_nodes_now": gettext_noop(
        "It is waiting for enough suitable nodes; if its queue does not have that many, submit it again with less."
    ),
    "dependency_gone": gettext_noop(
        "It is waiting for a job that you no longer have in the queue; if that one was deleted, cancel this one and "
        "submit it again."
    ),
}
_LASTING = {
    "held": gettext_noop("It is on hold, and will not start until it is released."),
    "held_by_admin": gettext_noop("It will not start until an administrator lifts the hold on it, so ask them why."),
    "held_after_failure": gettext_noop(
        "The scheduler put it on hold after an attempt to run it, and it will not start until it is released."
    ),
    "error": gettext_noop(
        "It could not be started, and will not be until you mend the cause and release it; its record may say more."
    ),
    "error_with_cause": gettext_noop(
        "It could not be started, and will not be until you mend this and release it: %(error)s"
    ),
    "dependency_failed": gettext_noop(
        "It will never start, because a job that it depends on did not end as required: cancel it."
    ),
    "over_time": gettext_noop(
        "It will never start, because it asks for more time than a job may have: submit it again with less, or to "
        "another queue."
    ),
    "over_cpus": gettext_noop(
        "It will never start, because it asks for more CPUs than a job may have: submit it again with fewer, or to "
        "another queue."
    ),
    "over_gpus": gettext_noop(
        "It will never start, because it asks for more GPUs or other devices than a job may have: submit it again "
        "with fewer, or to another queue."
    ),
    "over_memory": gettext_noop(
        "It will never start, because it asks for more memory than a job may have: submit it again with less, or to "
        "another queue."
    ),
    "over_nodes": gettext_noop(
        "It will never start, because it asks for more nodes than a job may have: submit it again with fewer, or to "
        "another queue."
    ),
    "over_limit": gettext_noop(
        "It will never start, because it is over a limit for each job: submit it again with less, or to another queue."
    ),
    "under_minimum": gettext_noop(
        "It will never start, because it asks for less than a job must have there: submit it again with more, or to "
        "another queue."
    ),
    "too_large": gettext_noop(
        "It will never start, because its queue cannot offer that much %(resource)s: submit it again with less, or to "
        "another queue."
    ),
    "impossible": gettext_noop(
        "It will never start, because its queue cannot offer what it asks for: change the request or the queue, and "
        "submit it again."
    ),
    "bad_account": gettext_noop(
        "It will never start, because its account is not valid in that queue: submit it again with another account."
    ),
    "bad_qos": gettext_noop(
        "It will never start, because its quality of service (QOS) is not valid there: submit it again with another."
    ),
    "reservation_gone": gettext_noop(
        "It will never start, because its reservation is gone or not valid: submit it again without that one."
    ),
    "deadline": gettext_noop(
        "It will never start, because it can no longer end by its deadline: submit it again with a later one."
    ),
}

SENTENCES: dict[str, str] = _PASSING | _UNCERTAIN | _LASTING
NEVER: frozenset[str] = frozenset(_LASTING)  # It will not start unless someone acts.


def explain(reason: str, rules: Rules) -> Wait | None:
    for pattern, code in rules:
        if found := re.match(pattern, reason):
            return Wait(code, {name: value[:MAX_VALUE_LENGTH] for name, value in found.groupdict().items()})
    return None
