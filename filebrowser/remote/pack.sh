# Prints a NUL once all is known to be well, then a tar of `names` in `folder`.
cd -P -- "$folder" && : <. && stat -- "${names[@]}" >/dev/null || exit
check_limits $(find "${names[@]}" \( -name .portal -o "${is_draft[@]}" \) -prune -o "${sizes[@]}" 2>/dev/null | add_up)
printf '\0'
{
    tar --create --format=gnu --blocking-factor=128 --hard-dereference --ignore-failed-read --exclude=.portal \
        "${draft_names[@]/#/--exclude=}" --no-unquote --file=- -- "${names[@]}" 2>&1 >&3 |
        awk 'NR <= 2000; END { if (NR > 2000) print "and", NR - 2000, "more" }' >&2
    exit "${PIPESTATUS[0]}"
} 3>&1
