# A file is written as a draft beside `$path`, and gets its name only once it is whole.
check_target() {
    case $if_version in
    '') ;;
    '*') [[ -e $path ]] || fail 'Changed meanwhile' ;;
    *) [[ $(version_of "$path" 2>/dev/null) == "$if_version" ]] || fail 'Changed meanwhile' ;;
    esac
    is_replacing=0
    is_there "$path" || return 0
    ((overwrite)) || fail 'File exists'
    [[ -L $path && ! -d $path ]] && ((!follows_link)) && return
    [[ -f $path ]] || fail 'Not a regular file'
    [[ -w $path ]] || fail 'Permission denied'
    IFS= read -rd '' path < <(readlink -fz -- "$path")
    is_replacing=1
}
# The draft gets its mode only at the end, and that may be a private one. A default ACL would outrank the umask.
create_draft() {
    if ((is_replacing)) || [[ -n $mode ]]; then
        (umask 077 && : >"$draft") && chmod 600 -- "$draft"
    else
        : >"$draft"
    fi
}
date_draft() { [[ -z $modified ]] || touch -cmd "@$modified" -- "$draft"; }
name_draft() {
    local widest
    check_target
    if ((is_replacing)); then
        replace_file "$draft" "$path"
        return
    fi
    if [[ -n $mode ]]; then
        widest=$(widest_mode_in "${draft%/*}") && chmod "$(printf %o $((8#$mode & 8#$widest)))" -- "$draft"
    fi
    if ((overwrite)) && [[ -L $path ]]; then
        mv -fT -- "$draft" "$path"
    else
        mv -nT -- "$draft" "$path"
        [[ ! -e $draft ]] || ! is_there "$path" || fail 'File exists'
        [[ ! -e $draft ]]
    fi
}
