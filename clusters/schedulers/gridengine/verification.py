"""Submitting with `-w e`, without which a request that no queue can meet waits for ever.

That check has two faults. It gives no reason, so `-w v`, which submits nothing, is asked for one. And it knows no
load values, so it refuses `-l mem_free=1G`: such a job is checked again without them, and then submitted unchecked.
"""

from collections.abc import Sequence

from clusters.transport.shell import Word, command, quote

# Succeeds if the job could run on an empty cluster. Its arguments end qsub's, and `why` is left with the last answer.
FITS = r"""
fits() {
    local checked=("${flags[@]}") before name n
    while :; do
        why=$(echo : | qsub "${checked[@]}" -w v "$@" 2>&1)
        [[ $why != *'verification: found'* ]] || return 0
        before=${checked[*]}
        for name in $(sed -n 's/.*unknown resource (\([A-Za-z0-9_.-]*\)).*/\1/p' <<<"$why" | sort -u); do
            [[ $(qhost -F "$name") == *[gh]l:"$name"=* ]] || continue
            for n in "${!checked[@]}"; do
                [[ $n != 0 && ${checked[n - 1]} == -l && ${checked[n]%%=*} == "$name" ]] || continue
                case $name in
                    mem_free | swap_free | virtual_free) checked[n]=${checked[n]/_free/_total} ;;
                    *) unset 'checked[n - 1]' 'checked[n]' ;;
                esac
            done
        done
        [[ ${checked[*]} != "$before" ]] || return 1
    done
}"""
SUBMIT = r"""
{ said=$(qsub "${flags[@]}" -w "$level" "$wrapper" 2>&1 >&3); status=$?; } 3>&1
if [[ $status == 0 || $said != *'no suitable queues'* ]]; then
    printf '%s\n' "$said" >&2
    exit $status
fi
fits "$wrapper" && exec qsub "${flags[@]}" -w n "$wrapper"
printf '%s\n' "$said" "$why" | grep -vE 'hard queue list|^verification:' | head -n 10 >&2
exit $status"""
# A site's JSV script can overrule -w. The job that this would make is held, and deleted at once.
TRY = r"""
fits -h && { echo fits; exit; }
made=$(sed -n 's/^\([0-9][0-9]*\)\(\.[0-9:-]*\)\{0,1\}$/\1/p' <<<"$why")
[[ -z $made ]] || exec qdel $made >/dev/null
{ [[ $why != *'no suitable queues'* ]] || echo 'Unable to run job: no suitable queues'
  sed -E '/no suitable queues|hard queue list/d; s/^(Unable to run job: )?Job [0-9]+ //' <<<"$why"; } | head -n 10 >&2
exit 1"""


def verified_qsub(flags: Sequence[Word], wrapper: Word, level: str) -> str:
    return f"flags=({command(*flags)}) level={quote(level)} wrapper={quote(wrapper)}{FITS}{SUBMIT}"


def trial_qsub(flags: Sequence[Word]) -> str:
    """Prints `fits`, or fails as a submission would. The script is an empty one, on standard input."""
    return command("timeout", 20, "bash", "-c", f"flags=({command(*flags)}){FITS}{TRY}")
