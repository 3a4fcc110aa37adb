# Gives whole files and folders their names, by renaming only. Folders that meet are merged; links are not followed.
shopt -s dotglob nullglob
skipped=0
# SOURCE TARGET
place() {
    if ! is_there "$2"; then
        mv -nT -- "$1" "$2" && { ! is_there "$1" || fail "'$2': File exists"; }
    elif ((!overwrite && !skips)); then
        fail "'$2': File exists"
    elif is_folder "$1" && is_folder "$2"; then
        merge "$1" "$2"
    elif ((overwrite)); then
        check_replaceable "$1" "$2" && mv -fT -- "$1" "$2"
    fi
}
check_replaceable() {
    ! is_folder "$1" && ! is_folder "$2" || fail "'$2': File and folder"
    [[ -L $2 || -w $2 ]] || fail "'$2': Permission denied"
}
merge() {
    local entry target moving=() replaced=()
    for entry in "$1"/*; do
        target=$2/${entry##*/}
        if ! is_there "$target"; then
            moving+=("$entry")
        elif is_folder "$entry" && is_folder "$target"; then
            merge "$entry" "$target" || return
        elif ((overwrite)); then
            check_replaceable "$entry" "$target"
            moving+=("$entry")
            [[ -L $entry || -L $target ]] || replaced+=("$target")
        else
            ((++skipped))
        fi
    done
    ((!keeps_modes || ${#replaced[@]} == 0)) || take_modes "$1" "${replaced[@]}"
    ((${#moving[@]} == 0)) || printf '%s\0' "${moving[@]}" | xargs -0 mv -ft "$2" --
}
# FOLDER FILE...: the folder's files get the modes of these, with one chmod for each mode.
take_modes() {
    local folder=$1 mode files modes n
    shift
    files=("$@") modes=($(printf '%s\0' "$@" | xargs -0 stat -c %a --))
    for mode in $(printf '%s\n' "${modes[@]}" | sort -u); do
        for n in "${!files[@]}"; do
            [[ ${modes[n]} != "$mode" ]] || printf '%s\0' "$folder/${files[n]##*/}"
        done | xargs -0 chmod "$mode" --
    done
}
remove_drafts() { rm -rf -- "$@" 2>/dev/null || { chmod -R u+rwx -- "$@" && rm -rf -- "$@"; } 2>/dev/null; }
