"""Submitting with `-w e`, without which a request that no queue can meet waits for ever.

That check has two faults. It gives no reason, so `-w v`, which submits nothing, is asked for one. And it knows no
load values, so it refuses `-l mem_free=1G`: such a job is checked again without them, and then submitted unchecked.
"""

from collections.abc import Sequence

from clusters.transport.shell import Word, command, quote

SCRIPT = r"""
{ said=$(qsub "${flags[@]}" -w "$level" "$wrapper" 2>&1 >&3); status=$?; } 3>&1
if [[ $status == 0 || $said != *'no suitable queues'* ]]; then
    printf '%s\n' "$said" >&2
    exit $status
fi
checked=("${flags[@]}")
while :; do
    why=$(qsub "${checked[@]}" -w v "$wrapper" 2>&1)
    [[ $why != *'verification: found'* ]] || exec qsub "${flags[@]}" -w n "$wrapper"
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
    [[ ${checked[*]} != "$before" ]] || break
done
printf '%s\n' "$said" "$why" | grep -vE 'hard queue list|^verification:' | head -n 10 >&2
exit $status"""


def verified_qsub(flags: Sequence[Word], wrapper: Word, level: str) -> str:
    return f"flags=({command(*flags)}) level={quote(level)} wrapper={quote(wrapper)}{SCRIPT}"
