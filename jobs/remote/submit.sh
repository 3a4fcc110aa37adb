# Safe to send any number of times: whoever takes the claim calls the scheduler, and the rest print its saved reply.
# A user waits for this, so it starts no process that the usual case can do without.
trap '' HUP
cd -- "$folder" && [[ -d $control ]] || exit "$no_folder"
claim=$control/claim.$attempt reply=$control/reply.$attempt status= runner=

if [[ ! -L $claim && ! -L $control/run.$attempt ]]; then
    [[ -e $wrapper ]] || { printf %s "$text" >"$wrapper.$nonce" && mv -nT "$wrapper.$nonce" "$wrapper"; }
    [[ ! -e $wrapper.$nonce ]] || rm -f "$wrapper.$nonce"
    # On NFS, ln can report a failure for a link that it has made.
    [[ -e $wrapper ]] && ln -sn "$nonce" "$claim" && winner=$nonce || winner=$(readlink "$claim")
    [[ -n $winner ]] || exit "$cannot_write"
    if [[ $winner == "$nonce" ]]; then
        (eval "$submit") >"$reply.out" 2>"$reply.err"
        status=$?
        ln -sn $status "$reply.status"
    fi
fi

[[ -n $status ]] || status=$(readlink "$reply.status")
[[ ! -L $control/run.$attempt ]] || runner=$(readlink "$control/run.$attempt")
echo "$runner|$status"
show() { while IFS= read -rd '' part || [[ -n $part ]]; do printf %s "$part"; done <"$1"; }
[[ ! -s $reply.out ]] || show "$reply.out"
[[ ! -s $reply.err ]] || show "$reply.err" >&2
exit 0
