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
# zip and unzip take names to be in the locale's encoding.
in_utf8() { env -u LC_ALL -u ZIPOPT -u UNZIP LANG=C LC_MESSAGES=C LC_CTYPE="$(locale -a | grep -im1 'utf-\?8')" "$@"; }

# SOURCE TARGET. What is merged has to be taken out of its draft, even if that is a copy of a read-only folder.
place_draft() {
    ! is_folder "$2" || find "$1" -type d ! -perm -u+w -exec chmod u+w {} +
    place "$1" "$2"
}
copy_to_drafts() {
    find_totals "${paths[@]}"
    watch_drafts
    for n in "${!paths[@]}"; do cp -RPT --preserve="$1" -- "${paths[n]}" "$draft.$n" || exit; done
    commit
    for n in "${!paths[@]}"; do place_draft "$draft.$n" "$folder/${names[n]}" || exit; done
}
do_copy() { copy_to_drafts mode,timestamps; }
list_files() { find "${paths[@]}" -xdev ! -type d -printf '%i %s %T@%p\0'; }
# A job may be writing there, so only what is as it was before the copy is removed.
move_across_disks() {
    list_files >"$draft.before" || exit
    copy_to_drafts mode,timestamps,links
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
    for n in "${!paths[@]}"; do
        place "${paths[n]}" "$folder/${names[n]}" || exit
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
do_compress() {
    cd -- "$parent" && mkdir -m 700 -- "$draft.0" || exit
    find_totals "${paths[@]}"
    check_limits $totals
    watch_drafts
    local archive=$draft.0/${names[0]}
    local -A programs=([gz]=gzip [tgz]=gzip [bz2]=bzip2 [tbz]=bzip2 [tbz2]=bzip2 [xz]=xz [txz]=xz [zst]=zstd)
    local ending=${archive##*.}
    local program=${programs[${ending,,}]}
    if [[ ${ending,,} == zip ]]; then
        hash zip 2>/dev/null || fail 'Needs zip'
        in_utf8 zip -r -y -nw "$archive" "${members[@]/#/./}" | count_lines '*adding: *' || exit
    else
        # 1 says only that a file changed while it was read.
        {
            tar --create --verbose ${program:+-I $program} --no-unquote --warning=none --file="$archive" \
                -- "${members[@]}" || (($? == 1))
        } | count_lines '*' || exit
    fi
    commit
    place "$archive" "$folder/${names[0]}"
}
do_extract() {
    [[ -f ${paths[0]} ]] || fail 'Not a regular file'
    # By descriptor, since unzip takes a name for a pattern.
    exec 4<"${paths[0]}" && mkdir -- "$draft.0" || exit
    if [[ $(head -c 2 /dev/fd/4 | tr -d '\0') == PK ]]; then
        hash unzip 2>/dev/null || fail 'Needs unzip'
        totals=$(unzip -Zt /dev/fd/4 2>/dev/null | awk '/ files?, / { print $1, $3 }')
        extract() { in_utf8 unzip -qq -o -^ -P '' /dev/fd/4 -d "$draft.0" || (($? == 1)); }
    else
        totals=$(tar --list --verbose --numeric-owner --file="${paths[0]}" 2>/dev/null | awk '{ print $3 + 0 }' | add_up)
        extract() { tar --extract --no-same-owner --no-same-permissions --warning=none --file="${paths[0]}" -C "$draft.0"; }
    fi
    [[ -n $totals && $totals != '0 0' ]] || fail 'Not an archive'
    check_limits $totals
    report total "$totals"
    watch_drafts
    extract || exit
    commit
    # data.zip usually holds data/, which need not become data/data/.
    local inside=("$draft.0"/*) source=$draft.0
    [[ ${#inside[@]} == 1 && ${inside[0]##*/} == "$stem" ]] && is_folder "$inside" && [[ -w $inside ]] && source=$inside
    place "$source" "$folder/${names[0]}"
}
"do_$action" && report done
