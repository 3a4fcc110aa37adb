"""Why a job waits: its holds, or the comment of OpenPBS's scheduler or Torque's pbs_sched."""

import re

from clusters.schedulers.reports import Wait
from clusters.schedulers.waiting import Rules, explain

STRANDED = "(not in the queue)"
AMOUNTS = re.compile(r" \(R: .*")  # Requested, available and total. The second differs at each poll.
NOT_NOW = "Not Running: "
RULES: Rules = (
    ("Hold_Types = [a-z]*[op]", "held_by_admin"),
    ("Hold_Types = [a-z]*u", "held"),
    ("Hold_Types = [a-z]*s.*job held(,| due to)", "held_by_admin"),
    ("Hold_Types = l$", "array_throttle"),
    ("job_state = W$", "start_time"),
    (f".* {re.escape(STRANDED)}$", "dependency_gone"),
    ("(after[a-z]*|on):", "dependency"),
    (r"Can Never Run: Insufficient amount of (?:queue |server )?resource: (?P<resource>\w+)", "too_large"),
    ("Can Never Run", "impossible"),
    (f"{NOT_NOW}(Insufficient amount of|Not enough free nodes|No available resources|.* too few free)", "resources"),
    (f"{NOT_NOW}Not enough of the right type of nodes", "no_nodes_now"),
    (f"{NOT_NOW}(Strict fifo|Draining system|Job would (break strict|.* top job))", "priority"),
    (f"{NOT_NOW}(Dedicated time|Job would (cross dedicated|.* confirmed reservation))", "reserved"),
    (f"{NOT_NOW}Job will (run in|cross into)", "hours"),
    (f"{NOT_NOW}Queue (not started|is configured to be ignored)", "queue_stopped"),
    (f"{NOT_NOW}Node is in an ineligible state", "no_nodes_now"),
    (f"{NOT_NOW}(User has reached|.* job limit reached for user)", "user_jobs"),
    (f"{NOT_NOW}((Group|Project) has reached|.* job limit (has been reached|reached for))", "shared_limit"),
    (f"{NOT_NOW}(would exceed |.* limit reached on resource)", "limit"),  # Also of a job that is over it alone.
)


def why_waiting(reason: str) -> Wait | None:
    return explain(reason, RULES)


def hold_reason(holds: str, comment: str) -> str:
    return f"Hold_Types = {holds}" + (f"; {comment}" if "held" in comment.lower() else "")


def queued_reason(letter: str, holds: str, comment: str) -> str:
    """A comment stays until the scheduler next tries the job, so the state and the holds outrank it."""
    if letter == "W":
        return "job_state = W"
    if "l" in holds:
        return "Hold_Types = l"
    return "" if comment.startswith(("Job Array Began", "Job held by")) else AMOUNTS.sub("", comment)
