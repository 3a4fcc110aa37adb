# Builds the job's folder under a temporary name, from the tar on standard input and from files on the cluster, then
# renames it. A folder that holds this job's token is ours, so a second try finds it. Prints the folder's name.
export LC_ALL=C
set -o pipefail
{ [[ -d $root ]] || mkdir -p -- "$root"; } && cd -- "$root" || exit

report_if_staged() {
    local folder
    for folder in "$name" "$name"-*; do
        [[ -d $folder/.portal/$token ]] && echo "$folder" && exit 0
    done
}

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
    if [[ $1 == "$holding"/*/* ]]; then
        take_upload "$1" "$target"
    elif [[ -d $1 ]]; then
        mkdir -- "$target" && (
            cd -- "$1" &&
                find . -mindepth 1 -name .portal -prune -o ! \( "${large[@]}" \) ! -type s -print0 |
                tar --create --null --no-recursion --files-from=- --file=- | tar --extract --file=- -C "$target" &&
                find . "${large[@]}" -print0 | while IFS= read -rd '' file; do ln -sT "$PWD/${file#./}" "$target/$file" || exit; done
        )
    elif [[ -e $1 && ! -f $1 ]]; then
        echo "$1: Not a regular file" >&2 && false
    elif [[ -n $(find -H "$1" "${large[@]}" 2>/dev/null) ]]; then
        ln -sT -- "$1" "$target"
    else
        cp -T --preserve=timestamps -- "$1" "$target"
    fi
}

report_if_staged
draft=.staging-$token-$$-$RANDOM
trap '[[ ! -e $draft ]] || rm -rf -- "$draft"' EXIT
mkdir -- "$draft" && tar --extract --touch --no-same-owner --no-same-permissions --file=- -C "$draft" || exit
[[ -d $draft/.portal/$token ]] || exit "$cut_short" # It is the archive's last entry.
for ((n = 0; n < ${#copies[@]}; n += 2)); do
    copy "${copies[n]}" "${copies[n + 1]}" || { echo "$((n / 2))"; exit "$copy_failed"; }
done

report_if_staged
for ((n = 1; ; n++)); do
    folder=$name
    ((n == 1)) || folder=$name-$n
    [[ -e $folder || -L $folder ]] && continue
    mv -nT -- "$draft" "$folder"
    [[ -d $folder/.portal/$token ]] && break
    [[ -e $folder ]] || exit 1
done
for killed_try in ".staging-$token-"*; do [[ ! -e $killed_try ]] || rm -rf -- "$killed_try"; done
echo "$folder"
