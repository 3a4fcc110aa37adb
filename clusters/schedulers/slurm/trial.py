"""sbatch --test-only. It uses up a job id, but makes no job."""

import re
from datetime import UTC, datetime

from clusters.schedulers.reports import Trial
from clusters.schedulers.slurm import flags, qos
from clusters.schedulers.slurm.status import PLAIN
from clusters.schedulers.slurm.submit import UNSET, is_passing_trouble
from clusters.schedulers.submission import JobSpec
from clusters.transport.shell import Reply, command

SECONDS = 20
# sbatch itself reads these files, and they may not have been uploaded yet.
NEEDS_A_FILE = re.compile(r"--(export-file|nodefile|bbf)=|--(nodelist|exclude)=.*/", re.DOTALL)
WAITS_FOR_SOMEONE = re.compile("--hold$|--dependency=.")
START = re.compile(r"^sbatch: Job [0-9]+ to start at (?:([0-9]{1,10}) )?", re.MULTILINE)
REFUSAL = re.compile(r"^(allocation failure: |sbatch: (error: |unrecognized option|invalid option|option ))", re.M)
# A real submission is taken in spite of these, and waits.
ONLY_FOR_NOW = re.compile("not available now|Required node not available|nodes are busy|Requested reservation is")
# Said of a job that fits no node, but also of one whose nodes are all down.
FITS_NO_WORKING_NODE = "allocation failure: Requested node configuration is not available"


def trial_command(spec: JobSpec) -> str:
    words = flags.for_sbatch(spec)
    if any(map(NEEDS_A_FILE.match, words)):
        return "true"
    # Seconds since 1970, since setting TZ would move a --begin. The estimate ignores holds and dependencies, so for
    # such a job it is left in a form that is not read.
    times = "standard" if any(map(WAITS_FOR_SOMEONE.match, words)) else "%s"
    ask = command("timeout", SECONDS, "sbatch", "--test-only", *words)
    down = command(
        "timeout", 5, "sinfo", "-h", "-p", spec.request.queue or "", "-t", "down,drain,fail", "-o", "down %D"
    )
    trial = f"{UNSET}echo '#!/bin/sh' | SLURM_TIME_FORMAT={times} {ask} || {{ {PLAIN}{down} 2>/dev/null; exit 1; }}"
    return f"{trial}; {qos.limits_command(spec)} || true"


def parse_trial(reply: Reply) -> Trial | None:
    said = reply.error
    if reply.ok:
        found = START.search(said)
        if found and (reason := qos.parse_limit(reply.text)):
            return Trial(held_by=reason)
        return found and Trial(starts_at=datetime.fromtimestamp(int(found[1]), UTC) if found[1] else None)
    if not REFUSAL.search(said) or is_passing_trouble(said) or ONLY_FOR_NOW.search(said):
        return None
    if FITS_NO_WORKING_NODE in said and "error: " not in said and re.search("^down [1-9]", reply.text, re.MULTILINE):
        return None
    return Trial(refusal=said)
