# Gives whole files and folders their names. Folders that meet are merged, and a link is replaced, never its file.
shopt -s dotglob nullglob
skipped=0
# SOURCE TARGET ORIGIN, which is the folder that the source, or what it is a copy of, was made in.
place() {
    if ! is_there "$2"; then
        mv -nT -- "$1" "$2" && { ! is_there "$1" || fail "'$2': File exists"; } && inherit "$3" "${2%/*}/" "$2"
    elif ((!overwrite && !skips)); then
        fail "'$2': File exists"
    elif is_folder "$1" && is_folder "$2"; then
        merge "$1" "$2"
    elif ((overwrite)); then
        check_replaceable "$1" "$2"
        if is_new_content "$1" "$2"; then
            replace_file "$1" "$2"
        else
            mv -fT -- "$1" "$2" && inherit "$3" "${2%/*}/" "$2"
        fi
    fi
}
check_replaceable() {
    ! is_folder "$1" && ! is_folder "$2" && { ((!is_upload)) || [[ ! -d $2 ]]; } || fail "'$2': File and folder"
    [[ -L $2 || -w $2 ]] || fail "'$2': Permission denied"
}
# SOURCE TARGET. A file that is moved stays itself, and so takes the other's place instead.
is_new_content() { [[ $action != move && -z $is_renamed && -f $1 && ! -L $1 && -f $2 && ! -L $2 ]]; }
merge() {
    local entry target moving=() moved=() replaced=()
    for entry in "$1"/*; do
        target=$2/${entry##*/}
        if ! is_there "$target"; then
            moving+=("$entry") moved+=("$target")
        elif is_folder "$entry" && is_folder "$target"; then
            merge "$entry" "$target" || return
        elif ((is_upload)) && is_folder "$entry" && [[ -d $target ]]; then
            merge_through_link "$entry" "$target" || return
        elif ((overwrite)); then
            check_replaceable "$entry" "$target"
            if is_new_content "$entry" "$target"; then
                replaced+=("${entry##*/}")
            else
                moving+=("$entry") moved+=("$target")
            fi
        else
            ((++skipped))
        fi
    done
    ((${#replaced[@]} == 0)) || replace_files "$1" "$2" "${replaced[@]}" || return
    ((${#moving[@]} == 0)) || { printf '%s\0' "${moving[@]}" | xargs -0 mv -ft "$2" -- && inherit "$1" "$2" "${moved[@]}"; }
}
# An upload's large files go by their paths, and so through a link to a folder. That may be on another disk.
merge_through_link() {
    local near=$2/.hpcportal-upload.$$.$RANDOM
    mkdir -m 700 -- "$near" && own_drafts+=("$near") && mv -T -- "$1" "$near/all" && merge "$near/all" "$2"
}
remove_drafts() { rm -rf -- "$@" 2>/dev/null || { chmod -R u+rwx -- "$@" && rm -rf -- "$@"; } 2>/dev/null; }
