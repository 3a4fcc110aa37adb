# Runs `$work` under nice, in a process group of its own, and stops it when the portal no longer listens.
printf 'trap : TERM; (\n%s\n) </dev/null 2>&1' "$work" | timeout 30d nice bash -s &
worker=$!
printf '\0pid %s\0' "$worker"
(
    trap '' PIPE
    while sleep 1 >/dev/null && printf '\0'; do :; done
    kill "$worker"
) 2>/dev/null &
ticker=$!
wait "$worker"
kill "$ticker"
