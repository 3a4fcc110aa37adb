set +euC
# Without these, the job lasts as long as this connection.
if ! { [[ $(script --version) == *util-linux* ]] && type -P setsid && mkdir -m 700 "$holder"; } &>/dev/null; then
    eval "exec $submit"
fi
mkfifo "$holder/in" "$holder/out" || exit
# Open before the command starts, or a quick refusal would be lost.
exec 3<>"$holder/out" 4<"$holder/out"
read -r rows columns < <(stty size)
printf -v inside 'echo $PPID >script && tty >tty || exit; stty %q rows %d cols %d; cd %q; SHELL=%q; exec %s' \
    "$(stty -g)" "$rows" "$columns" "$PWD" "$SHELL" "$submit"
run='script -qfc "$0" /dev/null'
[[ -z $killed ]] || run='script -qfc "$0" /dev/fd/5 5>&1 >&2 | tail -c 256 | grep -qF -- "$1" && how=" killed"'
(
    # Without job control, what is started in the background ignores Ctrl-C.
    set -m
    enter && SHELL=$BASH setsid "$BASH" --norc -c "how=; $run"'; date "+%s$how" >ended' "$inside" "$killed" \
        <>in >&3 2>&3 3>&- 4<&- &
) </dev/null &>/dev/null
is_open=1
