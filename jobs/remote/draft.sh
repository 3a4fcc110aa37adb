# A job's files are first put together under a temporary name, from the tar on standard input and from the cluster.
export LC_ALL=C
set -o pipefail

# Hard links cost nothing, and leave the upload where a second try finds it.
take_upload() { # SOURCE TARGET
    { ((!shares_uploads)) && cp -RPlT -- "$1" "$2" 2>/dev/null; } || { rm -rf -- "$2" && cp -RPT -- "$1" "$2"; } || return
    find "$2" -type f -size +0 -print0 | while IFS= read -rd '' file; do
        IFS= read -rd '' -n 4 start <"$file"
        [[ $start != '#!'* && $start != $'\177ELF' ]] || printf '%s\0' "$file"
    done | xargs -0r chmod +x --
}

copy() { # SOURCE NAME
    local target=$PWD/$draft/$2 large=(-type f -size "+${link_above}c")
    local not_ours=(\( -name .portal -o -name '.hpcportal-upload.*' \) -prune -o)
    if [[ $1 == "$holding"/*/* ]]; then
        take_upload "$1" "$target"
    elif [[ -d $1 ]]; then
        mkdir -- "$target" && (
            cd -- "$1" &&
                find . -mindepth 1 "${not_ours[@]}" ! \( "${large[@]}" \) ! -type s -print0 |
                tar --create --null --no-recursion --files-from=- --file=- | tar --extract --file=- -C "$target" &&
                find . -mindepth 1 "${not_ours[@]}" "${large[@]}" -print0 | while IFS= read -rd '' file; do ln -sT "$PWD/${file#./}" "$target/$file" || exit; done
        )
    elif [[ -e $1 && ! -f $1 ]]; then
        echo "$1: Not a regular file" >&2 && false
    elif [[ -n $(find -H "$1" "${large[@]}" 2>/dev/null) ]]; then
        ln -sT -- "$1" "$target"
    else
        cp -T --preserve=timestamps -- "$1" "$target"
    fi
}

# For "Run again", since a program may rewrite its input. The job can do without these.
keep_uploads() (
    cd -- "$draft" || exit
    names=()
    while IFS=$'\t' read -rd '' size path; do
        ((size > kept_bytes)) || { ((kept_bytes -= size)); names+=("$path"); }
    done < <(du -0slb -- "${to_keep[@]/#/./}")
    ((${#names[@]})) || exit
    mkdir -- "$kept" && cp -RP --reflink=auto --preserve=timestamps -t "$kept" -- "${names[@]}" || rm -rf -- "$kept"
) 2>/dev/null

make_draft() {
    draft=.staging-$token-$$-$RANDOM
    trap '[[ ! -e $draft ]] || rm -rf -- "$draft"' EXIT
    mkdir -- "$draft" && tar --extract --touch --no-same-owner --no-same-permissions --file=- -C "$draft" || exit
    [[ -d $draft/.portal/$token ]] || exit "$cut_short" # It is the archive's last entry.
    for ((n = 0; n < ${#copies[@]}; n += 2)); do
        copy "${copies[n]}" "${copies[n + 1]}" || { echo "$((n / 2))"; exit "$copy_failed"; }
    done
    ((!${#to_keep[@]})) || keep_uploads
}

remove_killed_drafts() {
    for killed in ".staging-$token-"*; do [[ ! -e $killed ]] || rm -rf -- "$killed"; done
}
