# The actions of operations.sh that compress and extract.
# zip and unzip take names to be in the locale's encoding.
in_utf8() { env -u LC_ALL -u ZIPOPT -u UNZIP LANG=C LC_MESSAGES=C LC_CTYPE="$(locale -a | grep -im1 'utf-\?8')" "$@"; }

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
        # Its patterns are off for the members' sake, so it is told each draft by name.
        local name left_out=()
        while IFS= read -rd '' name; do left_out+=("$name"); done < <(
            find "${members[@]/#/./}" "${is_draft[@]}" -prune \
                -exec find {} -type d -printf '%p/\0' -o -print0 \; 2>/dev/null
        )
        in_utf8 zip -r -y -nw "$archive" "${members[@]/#/./}" ${left_out:+-x} "${left_out[@]}" |
            count_lines '*adding: *' || exit
    else
        # 1 says only that a file changed while it was read.
        {
            tar --create --verbose ${program:+-I $program} --no-unquote --warning=none --file="$archive" \
                "${draft_names[@]/#/--exclude=}" -- "${members[@]}" || (($? == 1))
        } | count_lines '*' || exit
    fi
    local target=$folder/${names[0]} readers=$(common_readers)
    if [[ -n $readers ]]; then
        # It takes the old archive's place, and none of the readers that its links or its owner would bring.
        is_renamed=1
        [[ ! -f $target || -L $target ]] || "${copy_attributes[@]}" -T -- "$target" "$archive" 2>/dev/null
        close_to_all_but "$archive" "$readers" || exit
    fi
    commit
    place "$archive" "$target" "$folder"
}
# PATTERN, of a line such as `-rw-a-- 2.0 fat 512 b- defN 24-Jan-31 12:00 name`.
zip_has() { grep -aqE "$1" < <(unzip -Z -s /dev/fd/4 2>/dev/null); }
# unzip shows a garbled accent as another byte, or as ? or +. A true + is also in the names at the zip's end.
has_garbled_names() {
    local name
    while IFS= read -r name; do
        [[ $name != *[!\ -~]* && $name != *\?* ]] && grep -aqF -- "$name" < <(tail -c 64M /dev/fd/4) || return 0
    done < <(unzip -Z1 /dev/fd/4 2>/dev/null | grep -a '[^ -~]\|[?+]' | head -n 100)
    return 1
}
extract_zip() {
    local entry='^[^ ]+ +[0-9.]+'
    # unzip would leave such files out, without a word.
    ! zip_has "$entry [^ ]+ +[0-9]+ [TB]" || fail 'Needs a password'
    if zip_has "$entry (fat|hpf|ntf) +[0-9]+ [tb]. .*([^ -~]|[?+])"; then
        # Python cannot read Deflate64.
        if ! zip_has "$entry [^ ]+ +[0-9]+ .. d64" && hash python3 2>/dev/null; then
            in_utf8 python3 -I -c "$windows_zip" /dev/fd/4 "$draft.0"
            return
        fi
        ! has_garbled_names || fail 'Garbled names'
    fi
    local widest=$(stat -c %a -- "$draft.0")
    in_utf8 unzip -qq -o -^ -P '' /dev/fd/4 -d "$draft.0"
    local status=$?
    ((status != 81)) || fail 'Unknown compression'
    ((status <= 1)) || return
    # unzip heeds neither the umask nor a default ACL.
    limit_to "$widest" "$draft.0"
}
do_extract() {
    [[ -f ${paths[0]} ]] || fail 'Not a regular file'
    # By descriptor, since unzip takes a name for a pattern.
    exec 4<"${paths[0]}" && mkdir -- "$draft.0" || exit
    if [[ $(head -c 2 /dev/fd/4 | tr -d '\0') == PK ]]; then
        hash unzip 2>/dev/null || fail 'Needs unzip'
        totals=$(unzip -Zt /dev/fd/4 2>/dev/null | awk '/ files?, / { print $1, $3 }')
        extract() { extract_zip; }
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
    place "$source" "$folder/${names[0]}" "$folder"
}
