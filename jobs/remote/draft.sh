# A job's files are first put together under a temporary name, from the tar on standard input and from the cluster.
export LC_ALL=C
set -o pipefail

# Hard links cost nothing, and leave the upload where a second try finds it. But only a copy gets a folder's group and ACL.
take_upload() { # SOURCE TARGET
    { ((!copies_uploads)) && cp -RPlT -- "$1" "$2" 2>/dev/null; } || { rm -rf -- "$2" && cp -RPT -- "$1" "$2"; } || return
    find "$2" -type f -size +0 -print0 | while IFS= read -rd '' file; do
        IFS= read -rd '' -n 4 start <"$file"
        [[ $start != '#!'* && $start != $'\177ELF' ]] || printf '%s\0' "$file"
    done | xargs -0r chmod +x --
}

# A large file is linked, unless the job could write through the link.
copy() { # SOURCE NAME
    local target=$PWD/$draft/$2 linked=(-type f -size "+${link_above}c" \( ! -writable -o ! -perm /222 \))
    local not_ours=(\( -name .portal -o -name '.hpcportal-upload.*' \) -prune -o)
    if [[ $1 == "$holding"/*/* ]]; then
        take_upload "$1" "$target"
    elif [[ -d $1 ]]; then
        mkdir -- "$target" && (
            cd -- "$1" &&
                find . -mindepth 1 "${not_ours[@]}" ! \( "${linked[@]}" \) ! -type s -print0 |
                tar --create --null --no-recursion --files-from=- --file=- | tar --extract --file=- -C "$target" &&
                find . -mindepth 1 "${not_ours[@]}" "${linked[@]}" -print0 | while IFS= read -rd '' file; do ln -sT "$PWD/${file#./}" "$target/$file" || exit; done
        )
    elif [[ -e $1 && ! -f $1 ]]; then
        echo "$1: Not a regular file" >&2 && false
    elif [[ -n $(find -H "$1" "${linked[@]}" 2>/dev/null) ]]; then
        ln -sT -- "$1" "$target"
    else
        cp -T --reflink=auto --preserve=timestamps -- "$1" "$target"
    fi
}

# With an ACL, the group's bits of a mode are the mask, and cp and tar give those to the copy's group.
acls_of() { getfacl --recursive --access --skip-base --no-effective --numeric --absolute-names -- "$@" 2>/dev/null; }

narrow_group() { # SOURCE NAME
    local line name='' right n paths=() rights=()
    while IFS= read -r line; do
        if [[ $line == '# file: '* ]]; then
            line=${line#'# file: '}
            # shellcheck disable=SC2059 # The name has octal escapes.
            printf -v name -- "${line//%/%%}"
            name=$draft/$2${name#"$1"}
        elif [[ -e $name && ! -L $name ]]; then
            paths+=("$name") rights+=("${line#group::}")
        fi
    done <<<"$(acls_of "$1" | grep -aE '^(# file: |group::)')"
    for right in r w x; do
        for n in "${!paths[@]}"; do
            [[ ${rights[n]} == *$right* ]] || printf '%s\0' "${paths[n]}"
        done | xargs -0r chmod "g-$right" -- || return
    done
}

# A link to something beside its folder would lead nowhere from the copy.
mend_links() { # SOURCE NAME
    find "$draft/$2" -type l -xtype l -printf '%P\0' | while IFS= read -rd '' link; do
        [[ ! -e $1/$link ]] || ln -sfT -- "$(realpath -- "$1/$link")" "$draft/$2/$link" || exit
    done
}

# For "Run again", since a program may rewrite its input: a copy of the small uploads, and a stamp of the others.
keep_uploads() {
    ((${#to_keep[@]})) || return 0
    local size path small=()
    while IFS=$'\t' read -rd '' size path; do
        ((size > kept_bytes)) || small+=("$path") kept_bytes=$((kept_bytes - size))
    done < <(du -0slb -- "${to_keep[@]/#/$draft/}")
    ((${#small[@]})) && mkdir -m 700 -- "$draft/$kept" || return 0
    cp -RP --reflink=auto --preserve=timestamps -t "$draft/$kept" -- "${small[@]}" || rm -rf -- "${draft:?}/$kept"
} 2>/dev/null

stamp_uploads() { # FOLDER
    local name
    for name in "${to_keep[@]}"; do
        [[ -e $1/$kept/$name ]] || { mkdir -p -- "$1/$kept.stamps" && stamp_of "$1/$name" >"$1/$kept.stamps/$name"; }
    done
} 2>/dev/null

make_draft() {
    draft=.staging-$token-$$-$RANDOM
    trap '[[ ! -e $draft ]] || rm -rf -- "$draft"' EXIT
    mkdir -- "$draft" && tar --extract --touch --no-same-owner --no-same-permissions --file=- -C "$draft" || exit
    [[ -d $draft/.portal/$token ]] || exit "$cut_short" # It is the archive's last entry.
    local originals=() mode=
    for ((n = 0; n < ${#copies[@]}; n += 2)); do
        [[ ${copies[n]} != "$holding"/*/* ]] || continue
        originals[n]=${copies[n]}
        [[ ! -d ${copies[n]} ]] || originals[n]+=/. # So that a link to a folder is followed.
    done
    # One look at them all. If any has an ACL, the draft is closed until its copy has been narrowed.
    if ((${#originals[@]})) && [[ -n $(acls_of "${originals[@]}") ]]; then
        mode=$(stat -c %a -- "$draft") && chmod go= -- "$draft" || exit
    fi
    for ((n = 0; n < ${#copies[@]}; n += 2)); do
        copy "${copies[n]}" "${copies[n + 1]}" || { echo "$((n / 2))"; exit "$copy_failed"; }
        [[ -z $mode || -z ${originals[n]-} ]] || narrow_group "${originals[n]}" "${copies[n + 1]}" || exit
    done
    [[ -z $mode ]] || chmod "$mode" -- "$draft" || exit
    for ((n = 0; n < ${#copies[@]}; n += 2)); do
        [[ ! -d ${copies[n]} ]] || mend_links "${copies[n]}" "${copies[n + 1]}" || exit
    done
}

remove_killed_drafts() {
    for killed in ".staging-$token-"*; do [[ ! -e $killed ]] || rm -rf -- "$killed"; done
}
