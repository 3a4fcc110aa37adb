"""The truth is in the ledger that the jobs wrote and in Slurm's accounting. The portal is compared to it."""

import re
from collections import defaultdict

from tests.support import lab

STATES = {"COMPLETED": "completed", "FAILED": "failed", "CANCELLED": "cancelled"}
ACTIVE = {"PENDING", "RUNNING", "COMPLETING"}


def slurm_records(login):
    """By name, then by id."""
    records = defaultdict(dict)
    listing = lab.run_as(login, "sacct -nPX -S now-1days -o JobID,State,JobName")
    for job_id, state, name in re.findall(r"^(\d[^|\n]*)\|([^|\n]+)\|(.*)", listing, re.MULTILINE):  # A name may go on.
        records[name][job_id] = state.split()[0]
    return records


def wrong_with(order, claim, starts, records):
    """`claim` is the job as the portal shows it, and `starts` the ids that wrote to its ledger file."""
    if len(starts) > 1:
        return "started twice"
    if claim is None:
        return "lost"
    if claim["ended_at"] is None or ACTIVE & set(records.values()):
        return "stuck"
    was_cancelled = order.cancel_after is not None
    if not starts:
        return "lost" if not was_cancelled else None if claim["state"] == "cancelled" else "wrong end state"
    state = STATES.get(records.get(starts[0]))
    exit_code = None if state == "cancelled" else order.exit_code
    is_true = (claim["scheduler_id"], claim["state"], claim["exit_code"]) == (starts[0], state, exit_code)
    return None if is_true and (was_cancelled or state != "cancelled") else "wrong end state"
