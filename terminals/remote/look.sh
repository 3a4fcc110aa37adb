enter || exit
if process script >/dev/null; then
    echo held
else
    cat ended
    rm -rf -- "$holder"
fi
