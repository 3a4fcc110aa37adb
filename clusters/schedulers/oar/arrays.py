"""A throttle, which OAR lacks: with at most N at a time, task k waits for task k - N.

That takes many calls of oarsub, any of which can fail. So the first N tasks go in held, every other waits behind
them, and they are released only once a marker says that the array is whole. No task starts its script without it.
"""

from collections.abc import Iterator

from clusters.schedulers.findings import Finding, gettext_noop, refuse
from clusters.schedulers.oar.site import Site
from clusters.schedulers.request import Array
from clusters.schedulers.submission import JobSpec
from clusters.transport.paths import RemotePath
from clusters.transport.shell import assignments

MESSAGES = {
    "oar_throttle_too_low": gettext_noop(
        "On this cluster, an array of %(tasks)s tasks cannot be held to fewer than %(least)s at a time. "
        "Raise the limit, remove it, or split the array."
    ),
}

# Reads `oarsub` and `after` (arrays of words), and `job_ids`, from the submit command.
CHAIN = r"""
ids=()
abandon() { # STATUS
    # Last first, so that no deletion frees a task that is still to be deleted.
    ((${#ids[@]})) && oardel --sql "$tasks ORDER BY job_id DESC" >/dev/null 2>&1
    exit "$1"
}
add() { # COUNT FLAG...
    local count=$1 reply status new
    shift
    reply=$("${oarsub[@]}" "${after[@]}" --array="$count" "$@" "$start ${ids[0]:-0} ${#ids[@]}")
    status=$?
    new=($(sed -n 's/^OAR_JOB_ID=\([1-9][0-9]*\)$/\1/p' <<<"$reply" | sort -n))
    ids+=("${new[@]}")
    ((${#new[@]} == count)) && return
    grep -v '^OAR_[A-Z]*_ID=[1-9]' <<<"$reply"
    abandon $((status ? status : 1))
}
count_held() { job_ids "array_id = ${ids[0]} AND state = 'Hold'" | wc -l; }

add "$throttle" --hold
while ((left = total - ${#ids[@]}, left > 0)); do
    count=$((left < batch ? left : batch))
    before=("${ids[@]:${#ids[@]} - throttle:count}")
    add "$count" "${before[@]/#/--anterior=}"
done
if (($(count_held) != throttle)); then
    echo "The array was cancelled or released while it was being submitted." >&2
    abandon 1
fi
ln -sn "${ids[0]}" "$whole" || abandon 1
if [[ -z $stay_held ]]; then
    oarresume --array "${ids[0]}" >/dev/null
    # The release takes effect a little later, and the first poll should not call the job held.
    for _ in 1 2 3 4 5; do (($(count_held))) || break; sleep 1; done
fi
echo "OAR_JOB_ID=${ids[0]}"
"""


def is_chained(array: Array | None) -> bool:
    return array is not None and array.throttle is not None and array.throttle < len(array.indices)


def whole_marker(spec: JobSpec) -> RemotePath:
    return spec.wrapper.with_name(f"whole.{spec.attempt}")


def check(array: Array | None, site: Site) -> Iterator[Finding]:
    if array and array.throttle and array.throttle < (least := -(-len(array.indices) // site.max_submissions)):
        yield refuse("oar_throttle_too_low", field="array", tasks=len(array.indices), least=least)


def chain_command(spec: JobSpec, array: Array, site: Site, *, start: str, tasks: str) -> str:
    """`start` is the wrapper's command, and `tasks` the SQL that finds this attempt's unfinished tasks."""
    total, throttle = len(array.indices), array.throttle or 1
    # In a long array, tasks go in batches, and each waits for the predecessors of its whole batch.
    batch = min(throttle, -(-(total - throttle) // (site.max_submissions - 1)))
    values = assignments(
        start=start,
        tasks=tasks,
        total=total,
        throttle=throttle,
        batch=batch,
        whole=whole_marker(spec),
        stay_held="yes" if spec.request.hold else "",
    )
    return values + CHAIN
