"""Why a job waits. `qstat -j` has a remark for each queue and node that it was tried on, and one of them is kept."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from clusters.schedulers.reports import Wait
from clusters.schedulers.waiting import Rules, explain

UNFIT_QUEUE = re.compile(r'cannot run in queue "([^"]+)" because (?:of cluster queue|PE "[^"]*" is not in PE list)')
FULL_QUEUE = re.compile('queue instance "([^@"]+)[^"]*" dropped because it is (?:full|overloaded)')
NO_QUEUE = "no suitable queues"
SAYS_NOTHING = re.compile(r"hard queue list|(hold|error) state|is turned off|^queue instance ")
# What is free, and on which node, differs at each poll.
PASSING_DETAIL = re.compile(
    r'(?<=offers only [a-z]{2}:)([^=]+)=.*|(?<=") because it only offers .*| (?:at host|in queue) "[^"]*"(?=.* offers)'
)
FULL = "queue instances dropped because they are full or overloaded"

# In the order in which remarks are preferred: those on the job as a whole come first.
RULES: Rules = (
    ("[A-Za-z]*E[A-Za-z]*: (?:error: )?(?P<error>.+)", "error_with_cause"),
    ("[hR]*E[hR]*qw$", "error"),
    ("hR?qw?$", "held"),
    ("hold_jid ", "dependency"),
    (NO_QUEUE, "impossible"),
    ("execution time not reached", "start_time"),
    ("not all array tasks may be started", "array_throttle"),
    ("[Jj]ob dropped because of user limitations", "user_jobs"),
    ("cannot run because it exceeds limit", "limit"),
    (".* offers only [a-z]{2}:(?P<resource>[^= ]+)", "short_of"),
    (f"{FULL}|All queues dropped because of overload or full", "resources"),
    ("cannot run in PE |cannot run because resources requested are not available", "no_nodes_now"),
)


def why_waiting(reason: str) -> Wait | None:
    return explain(reason, RULES)


def main_reason(remarks: Sequence[str], queues: Sequence[str]) -> str:
    """`queues` are those that the job names. One unfit queue proves nothing, since a full one is not even tried."""
    unfit = {found[1]: remark for remark in remarks if (found := UNFIT_QUEUE.search(remark))}
    if queues and unfit.keys() >= set(queues):
        return f"{NO_QUEUE}: {unfit[queues[0]]}"
    # These are about the cluster, and are listed under every job.
    full = [found[1] for remark in remarks if (found := FULL_QUEUE.match(remark))]
    own = [remark for remark in remarks if not SAYS_NOTHING.search(remark) and not UNFIT_QUEUE.search(remark)]
    telling = sorted(PASSING_DETAIL.sub(r"\1", remark) for remark in own)
    if any(fnmatchcase(name, pattern or "*") for name in full for pattern in queues or ["*"]):
        telling.append(FULL)
    known = (remark for pattern, _ in RULES for remark in telling if re.match(pattern, remark))
    return next(known, telling[0] if telling else "")
