"""oarsub. Everything goes as flags: without -S it reads no directives."""

import re
import unicodedata
from collections.abc import Iterator

from clusters.schedulers.findings import Finding, gettext_noop, refuse
from clusters.schedulers.oar import allocation, arrays, queries
from clusters.schedulers.oar.launch import launch
from clusters.schedulers.oar.site import Site
from clusters.schedulers.request import Request
from clusters.schedulers.submission import Accepted, JobSpec, Refused, Unsure
from clusters.transport.shell import Reply, command, quote

MESSAGES = {
    "oar_bad_project": gettext_noop("OAR cannot start a job whose account has an apostrophe or a backslash in it."),
}

MAX_NAME_LENGTH = 100
# The options that reach oarsub through the request, or that the wrapper carries out.
HANDLED = ("name", "queue", "project", "resource", "property", "array", "hold", "directory", "stdout", "stderr")
PASSING_TROUBLE = re.compile(r"connect(ion)? (to|failed|error|refused)|server closed|gone away|deadlock", re.IGNORECASE)
# A shell's statuses for a process that was killed. oarsub's own refusals are small numbers, or -1 to -14.
KILLED = range(129, 193)
NOT_SUBMITTED = 75
BY_ADMISSION_RULE = 254  # Whose words are the site's own, and may sound like an outage.

JOB_IDS = r"""job_ids() { # SQL
    local listing
    listing=$(oarstat -J --sql "$1" 2>&1) && [[ $listing != *DBD::* ]] || { echo "$listing" >&2; return 1; }
    sed -n 's/^ *"Job_Id" *: *"\{0,1\}\([0-9]*\).*/\1/p' <<<"$listing"
}
after=()"""
# OAR 2.5 drops an array's dependency if it has just one. A job that is over makes a second that delays nothing.
# Failing that, a job key makes oarsub take a slower way that lacks the fault.
SECOND_DEPENDENCY = f"""if ((${{#after[@]}} == 1)); then
    over=$(job_ids "state = 'Terminated' AND exit_code = 0 AND job_id <> $id ORDER BY job_id DESC LIMIT 1") ||
        exit {NOT_SUBMITTED}
    if [[ $over ]]; then after+=("--anterior=$over"); else after+=(--use-job-key); fi
fi"""


def check(request: Request) -> Iterator[Finding]:
    if request.account and re.search(r"['\\]", request.account):
        yield refuse("oar_bad_project", field="account")


def submit_command(spec: JobSpec, site: Site) -> str:
    place, start = launch(spec)
    lines = [queries.ONLY_OAR_2, f"oarsub=({command('oarsub', *place, *_flags(spec, site))})", JOB_IDS]
    lines += (f"id={job_id}; after+=(--anterior=$id)" for job_id in _predecessors(spec))
    for job in spec.dependencies:
        # -a takes one task at a time, and waits for ever on an id that OAR does not know.
        unfinished = f"{queries.UNFINISHED} AND {queries.parts_of(job.job_id, job.token)}"
        lines.append(f"found=$(job_ids {quote(unfinished)}) || exit {NOT_SUBMITTED}")
        lines.append("for id in $found; do after+=(--anterior=$id); done")
    array = spec.request.array
    if array and (spec.dependencies or _predecessors(spec)):
        lines.append(SECOND_DEPENDENCY)
    if array and arrays.is_chained(array):
        tasks = f"{queries.UNFINISHED} AND {queries.tasks_of(spec.token, spec.attempt)}"
        lines.append(arrays.chain_command(spec, array, site, start=start, tasks=tasks))
    else:
        last = (f"--array={len(array.indices)}", f"{start} 0 0") if array else (start,)
        lines.append(f'"${{oarsub[@]}}" "${{after[@]}}" {command(*last)}')
    return "\n".join(lines)


def interactive_command(spec: JobSpec, site: Site) -> str:
    return command("oarsub", "-I", *_flags(spec, site), *(f"--anterior={job}" for job in _predecessors(spec)))


def parse_submit(reply: Reply) -> Accepted | Refused | Unsure:
    # An id outranks the status: with the server down, oarsub says "Job is killed", and the job runs later.
    if ids := re.findall(r"^OAR_JOB_ID=([1-9][0-9]{0,9})\n", reply.text, re.MULTILINE):
        return Accepted(min(ids, key=int))
    is_trouble = reply.exit_code != BY_ADMISSION_RULE and PASSING_TROUBLE.search(reply.error)
    if reply.ok or reply.exit_code in (*KILLED, NOT_SUBMITTED) or is_trouble:
        return Unsure(reply.error)
    error = reply.error.replace("Simple array job submission is used\n", "")  # Printed by each call that worked.
    message = error or reply.text.strip()  # Some admission rules explain themselves on stdout.
    return Refused(message) if message else Unsure("")


def _predecessors(spec: JobSpec) -> list[int]:
    return [int(option.value or 0) for option in spec.reading.options if option.name == "anterior"]


def _flags(spec: JobSpec, site: Site) -> Iterator[str]:
    request = spec.request
    yield f"--name={_name(request.name or '')}"
    if queue := request.queue if "queue" in spec.overridden else spec.reading.request.queue:
        yield f"--queue={queue}"
    if request.account:
        yield f"--project={request.account}"
    if request.hold:
        yield "--hold"
    yield from allocation.resource_flags(spec, site)
    yield from allocation.property_flags(spec, site)
    for option in spec.reading.options:
        if option.name not in (*HANDLED, "anterior"):
            yield f"--{option.name}" if option.value is None else f"--{option.name}={option.value}"


def _name(text: str) -> str:
    """OAR pastes the name into Perl source and SQL, and scripts put it in file names."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", plain)[:MAX_NAME_LENGTH] or "job"
