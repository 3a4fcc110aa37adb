enter || exit
# Opening it for writing too keeps this from waiting for a holder that has gone.
[[ -n $is_open ]] || exec 3<>out 4<out
exec 3>&-
# An earlier connection may not know yet that it is dead, and would take half of the output.
kill "$(process reader)" 2>/dev/null
stty raw -echo
resize() {
    local rows columns
    read -r rows columns < <(stty size)
    process script && stty -F "$(<tty)" rows "$rows" cols $((columns - ${1:-0}))
} &>/dev/null
trap resize WINCH
cat <&0 1<>in &
writer=$!
cat <&4 &
reader=$!
echo "$reader" >reader
# A change of size makes the shell draw its prompt again.
[[ -n $is_open ]] || { resize 1; sleep 0.2; }
resize
while kill -0 "$reader"; do wait "$reader"; done 2>/dev/null
kill "$writer" 2>/dev/null
