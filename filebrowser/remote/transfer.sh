# The steps of an upload that can be resumed. The draft's size is its offset.
begin() {
    [[ ! -d $path ]] || fail 'Is a directory'
    check_target
    draft=${path%/*}/$name
    mkdir -p -- "${draft%/*}/" && create_draft || exit
    read -r blocks block_size total < <(stat -fc '%a %S %b' -- "$draft")
    if ((total > 0 && blocks * block_size < size)); then
        rm -f -- "$draft"
        fail 'No space left on device'
    fi
    printf '%s %s' "$(stat -c %i -- "$draft")" "$draft"
}
# Prints the offset, and names the draft once it is whole.
settle() {
    local offset
    if [[ ! -e $draft && $(stat -Lc '%i %s' -- "$path" 2>/dev/null) == "$inode $size" ]]; then
        offset=$size
    else
        offset=$(stat -c %s -- "$draft") || exit
        ((offset < size)) || { date_draft && name_draft; } || exit
    fi
    echo "$offset"
}
# It writes at a position, not at the end: a request that was cut off may still be writing these same bytes.
append() {
    local offset
    offset=$(stat -c %s -- "$draft") || exit
    ((offset == start)) || fail 'Wrong offset'
    dd of="$draft" conv=notrunc,nocreat oflag=seek_bytes seek="$start" bs=256K status=none && settle
}
