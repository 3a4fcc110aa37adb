# One function for each action. What they make is a draft until the end, and progress is told between NULs.
set -o pipefail
draft=$folder/.hpcportal-$id
report() { printf '\0%s\0' "$*"; }
clean_up() {
    trap '' TERM PIPE
    [[ -z $watcher ]] || kill -KILL "$watcher"
    remove_drafts "$draft".*
}
trap 'clean_up 2>/dev/null' EXIT
trap exit TERM PIPE

# From here on, stopping would leave the work half done.
commit() { trap '' TERM PIPE; }
find_totals() {
    totals=$(find "$@" "${sizes[@]}" 2>/dev/null | add_up)
    report total "$totals"
}
count_lines() {
    local line count=0
    while IFS= read -r line; do
        [[ $line == $1 ]] || { echo "$line"; continue; }
        ((++count % 100)) || report entries $count
    done
}
watch_drafts() {
    (
        while sleep $((1 + 5 * ${spent:-0})) >/dev/null 2>&1; do
            SECONDS=0 drafts=("$draft".*)
            ((${#drafts[@]} == 0)) || report bytes "$(du -scb -- "${drafts[@]}" 2>/dev/null | tail -n 1 | cut -f 1)"
            spent=$SECONDS
        done
    ) &
    watcher=$!
    disown
}

# SOURCE TARGET ORIGIN. What is merged has to be taken out of its draft, even if that is a copy of a read-only folder.
place_draft() {
    ! is_folder "$2" || find "$1" -type d ! -perm -u+w -exec chmod u+w {} +
    place "$@"
}
# A group's rights must not pass to another group, unless the folder is one that gives its own to all in it.
copy_to_drafts() {
    local kept=(--preserve="$1,ownership")
    [[ ! -g $folder ]] || kept+=(--no-preserve=ownership)
    find_totals "${paths[@]}"
    watch_drafts
    for n in "${!paths[@]}"; do cp -RPT "${kept[@]}" -- "${paths[n]}" "$draft.$n" || exit; done
    [[ $action == move ]] || find "$draft".* -mindepth 1 "${is_draft[@]}" -prune -exec rm -rf {} + 2>/dev/null
    commit
    for n in "${!paths[@]}"; do place_draft "$draft.$n" "$folder/${names[n]}" "${paths[n]%/*}/" || exit; done
}
do_copy() { copy_to_drafts mode,timestamps; }
list_files() { find "${paths[@]}" -xdev ! -type d -printf '%i %s %T@%p\0'; }
# A job may be writing there, so only what is as it was before the copy is removed.
move_across_disks() {
    list_files >"$draft.before" || exit
    copy_to_drafts all
    list_files | sort -z - "$draft.before" | uniq -zd | sed -z 's|^[^/]*||' | xargs -0r rm -f -- 2>/dev/null
    find "${paths[@]}" -xdev -depth -type d -empty -delete 2>/dev/null
    for path in "${paths[@]}"; do ! is_there "$path" || fail "'$path': Left behind"; done
}
do_move() {
    if ((is_across_disks)); then
        move_across_disks
        return
    fi
    commit
    is_renamed=1
    for n in "${!paths[@]}"; do
        place "${paths[n]}" "$folder/${names[n]}" "${paths[n]%/*}/" || exit
        ! is_folder "${paths[n]}" || find "${paths[n]}" -depth -type d -empty -delete
    done
}
do_delete() {
    find_totals "${paths[@]}"
    rm -rfv --one-file-system -- "${paths[@]}" | count_lines '*'
}
do_chmod() {
    if ((!recursive)); then
        chmod -- "$mode" "${paths[@]}"
        return
    fi
    for n in "${!paths[@]}"; do [[ ! -L ${paths[n]} ]] || unset 'paths[n]'; done
    ((${#paths[@]})) || return 0
    find_totals "${paths[@]}"
    chmod -Rv -- "$mode" "${paths[@]}" | count_lines '*' || exit
    [[ -z $folder_mode ]] || find "${paths[@]}" -type d -exec chmod -- "$folder_mode" {} +
}
"do_$action" && report done
