# A folder gives its group and its default ACL only to what is created in it. This gives them to what is renamed into it.
declare -A default_acls
read_default_acl() { [[ -n ${default_acls[$1]+known} ]] || default_acls[$1]=$(getfacl -dcEnp -- "$1/" 2>/dev/null); }
# FOLDER. Prints all that its default ACL, or else the umask, lets a new file there have.
widest_mode_in() {
    local probe=$1/.hpcportal-upload.$$.$RANDOM
    mkdir -- "$probe" && stat -c %a -- "$probe" && rmdir -- "$probe"
}
# MODE PATH...: takes from the group and from others what the mode does not give them.
limit_to() {
    local change=g- n letters=rwxrwx
    for n in 0 1 2 3 4 5; do
        ((n != 3)) || change+=,o-
        ((8#$1 & 32 >> n)) || change+=${letters:n:1}
    done
    [[ $change == g-,o- ]] || find "${@:2}" -xdev -uid "$UID" ! -type l -exec chmod "$change" {} +
}
# FOLDER PATH...
inherit_group() {
    local group
    group=$(stat -Lc %g -- "$1")
    find "${@:2}" -xdev -uid "$UID" ! -gid "$group" -exec chgrp -h "$group" {} +
    find "${@:2}" -xdev -uid "$UID" -type d -gid "$group" ! -perm -g+s -exec chmod g+s {} +
}
# FOLDER PATH... As for a new file, the mode stays the upper limit, so a private file stays private.
inherit_acl() {
    local acl=${default_acls[$1]//$'\n'/,} named widest own=("${@:2}" -xdev -uid "$UID" ! -type l)
    if ((is_upload)); then find "${own[@]}" -exec setfacl -b {} +; elif [[ -z $acl ]]; then return; fi
    named=$(grep -E '^(user|group):[0-9]' <<<"${default_acls[$1]}" | paste -sd,)
    if [[ -n $named ]]; then
        # The first call makes the mode's group bits the mask, which the second must not change.
        find "${own[@]}" -exec setfacl -nm "$named" {} + &&
            find "${own[@]}" -exec setfacl -nm "$(grep ^group:: <<<"${default_acls[$1]}")" {} +
    fi
    [[ -z $acl ]] || find "${own[@]}" -type d -exec setfacl -dm "$acl" {} +
    widest=$(widest_mode_in "$1") && limit_to "$widest" "${@:2}"
}
# FROM TO PATH...: the paths have come from one folder into the other. What only moves within a group's tree stays as it is.
inherit() {
    local n paths=("${@:3}") steps=() step
    read_default_acl "$2"
    if [[ -g $2 ]]; then
        ((is_renamed)) && [[ -g $1 && $(stat -Lc %g -- "$1") == "$(stat -Lc %g -- "$2")" ]] || steps+=(group)
    fi
    if ((is_upload)) || [[ -n ${default_acls[$2]} ]]; then
        read_default_acl "$1"
        [[ ${default_acls[$1]} == "${default_acls[$2]}" ]] || steps+=(acl)
    fi
    for step in "${steps[@]}"; do
        for ((n = 0; n < ${#paths[@]}; n += 200)); do "inherit_$step" "$2" "${paths[@]:n:200}" 2>/dev/null; done
    done
    return 0
}
