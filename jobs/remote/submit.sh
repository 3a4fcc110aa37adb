# Safe to send any number of times: whoever takes the claim calls the scheduler, and the rest print its saved reply.
trap '' HUP
cd -- "$folder" && [[ -d $control ]] || exit "$no_folder"
claim=$control/claim.$attempt reply=$control/reply.$attempt

if [[ ! -L $claim && ! -L $control/run.$attempt ]]; then
    [[ -e $wrapper ]] || { printf %s "$text" >"$wrapper.$nonce" && chmod u+x "$wrapper.$nonce" && mv -nT "$wrapper.$nonce" "$wrapper"; }
    rm -f "$wrapper.$nonce"
    [[ -e $wrapper ]] && ln -sn "$nonce" "$claim"
    winner=$(readlink "$claim")
    [[ -n $winner ]] || exit "$cannot_write"
    if [[ $winner == "$nonce" ]]; then
        (eval "$submit") >"$reply.out" 2>"$reply.err"
        ln -sn $? "$reply.status"
    fi
fi

echo "$(readlink "$control/run.$attempt")|$(readlink "$reply.status")"
cat "$reply.out" 2>/dev/null
cat "$reply.err" >&2 2>/dev/null
exit 0
