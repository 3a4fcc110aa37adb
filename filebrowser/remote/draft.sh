# A file is written as a draft beside `$path`, and gets its name only once it is whole.
check_target() {
    [[ -z $if_version || $(version_of "$path" 2>/dev/null) == "$if_version" ]] || fail 'Changed meanwhile'
    is_there "$path" || return 0
    ((overwrite)) || fail 'File exists'
    [[ -f $path ]] || fail 'Not a regular file'
    [[ -w $path ]] || fail 'Permission denied'
    IFS= read -rd '' path < <(readlink -fz -- "$path")
    # The draft gets the old file's mode only at the end.
    umask 077
}
# With `mode`, the file may be a private one.
create_draft() { : >"$draft" && { [[ -z $mode ]] || chmod 600 -- "$draft"; }; }
date_draft() { [[ -z $modified ]] || touch -cmd "@$modified" -- "$draft"; }
name_draft() {
    check_target
    if [[ -e $path ]]; then
        chgrp -f --reference="$path" -- "$draft"
        chmod --reference="$path" -- "$draft"
        mv -fT -- "$draft" "$path"
    else
        [[ -z $mode ]] || chmod "$(printf %o $((8#$mode & ~$(umask))))" -- "$draft"
        mv -nT -- "$draft" "$path"
        [[ ! -e $draft ]] || [[ ! -e $path ]] || fail 'File exists'
        [[ ! -e $draft ]]
    fi
}
