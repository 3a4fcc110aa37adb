# Gives a file the content of a whole draft. It keeps its owner, group, mode, ACL, extended attributes and hard links.
copy_attributes=(cp --attributes-only --preserve=all --no-preserve=timestamps,links)
# FILE...: a line for each, with its mode, a mark if it has an ACL, its number of links, its owner and its group.
identities() { printf '%s\0' "$@" | xargs -0 ls -ldnUb -- | awk '{ print $1, $2, $3, $4 }'; }
# OLD NEW, which are identities. A rename is best, since nobody ever reads half a file.
can_rename() { [[ $1 == "$2" && ${1#* } == '1 '* ]]; }
# DRAFT FILE. The file grows first, so that a full disk shows while all of the old bytes are still there.
write_into() (
    trap '' HUP PIPE TERM
    file=$2
    pour() { dd if=/dev/fd/5 of="$file" conv=notrunc,nocreat,fsync bs=256K status=none "$@"; }
    chmod 600 -- "$1" && exec 5<"$1" && pour count=0 || exit
    old=$(stat -c %s -- "$file") && new=$(stat -Lc %s /dev/fd/5) || exit
    if ((new > old)) && ! pour iflag=skip_bytes oflag=seek_bytes skip="$old" seek="$old"; then
        truncate -cs "$old" -- "$file"
        exit 1
    fi
    pour iflag=count_bytes count="$old" && truncate -cs "$new" -- "$file" || fail "'$file': Partly replaced"
    touch -cmr /dev/fd/5 -- "$file" 2>/dev/null
    rm -f -- "$1"
)
# DRAFT FILE
replace_file() {
    local old new
    if [[ -w ${2%/*}/ ]] && chmod u+w -- "$1" && "${copy_attributes[@]}" -T -- "$2" "$1" 2>/dev/null; then
        { read -r old && read -r new; } < <(identities "$2" "$1")
        if can_rename "$old" "$new"; then
            mv -fT -- "$1" "$2"
            return
        fi
    fi
    write_into "$1" "$2"
}
# FROM TO NAME...: the same for many files of a folder, in a few calls.
replace_files() {
    local name n drafts=() files=() old=() new=() renamed=()
    for name in "${@:3}"; do drafts+=("$1/$name") files+=("$2/$name"); done
    if printf '%s\0' "${drafts[@]}" | xargs -0 chmod u+w -- &&
        printf '%s\0' "${files[@]}" | xargs -0 "${copy_attributes[@]}" -t "$1" -- 2>/dev/null; then
        mapfile -t old < <(identities "${files[@]}")
        mapfile -t new < <(identities "${drafts[@]}")
    fi
    for n in "${!files[@]}"; do
        if ((${#old[@]} == ${#new[@]})) && can_rename "${old[n]}" "${new[n]}"; then
            renamed+=("${drafts[n]}")
        else
            replace_file "${drafts[n]}" "${files[n]}" || return
        fi
    done
    ((${#renamed[@]} == 0)) || printf '%s\0' "${renamed[@]}" | xargs -0 mv -ft "$2" --
}
