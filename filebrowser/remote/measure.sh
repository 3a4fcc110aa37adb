# From lines of sizes to `entries bytes`. It stops as soon as either is over its limit.
add_up() {
    awk -v entries="$max_entries" -v bytes="$max_bytes" \
        '{ sum += $1 } NR > entries || sum > bytes { exit } END { printf "%.0f %.0f\n", NR, sum }'
}
sizes=(-type f -printf '%s\n' -o -printf '0\n')
# ENTRIES BYTES
check_limits() {
    (($1 <= max_entries)) || fail 'Too many entries'
    (($2 <= max_bytes)) || fail 'Too many bytes'
}
