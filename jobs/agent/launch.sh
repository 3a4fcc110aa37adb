for python in /usr/bin/python3 /usr/libexec/platform-python python3 ''; do
    "$python" -ISc 'import asyncio, ctypes, ssl; ssl.PROTOCOL_TLS_SERVER' &>/dev/null && break
done
[[ -n $python ]] || exit "$no_python"
exec "$python" -IS <(printf %s "$agent") "$settings" "$@" </dev/null
