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
# DEFAULT_ACL ARE_FOLDERS. Adds it to each ACL that getfacl has printed. A file's own entries stand, and no new one gets
# more than the file gave its groups. The mask sees to that, unless it was widened for somebody else.
add_to_acls() {
    awk -F : -v acl="$1" -v are_folders="$2" '
    function both(a, b,  n, rights) {
        for (n = 1; n <= 3; n++) rights = rights (substr(a, n, 1) == substr(b, n, 1) ? substr(a, n, 1) : "-")
        return rights
    }
    BEGIN { count = split(acl, entries, ","); least = "rwx" }
    /^#/ { print; next }
    /./ { own[substr($0, 1, length($0) - 4)] = $NF; if ($1 == "group") least = both(least, $NF); next }
    {
        mask = ("mask:" in own) ? own["mask:"] : own["group:"]
        limit = both(least, mask) == mask ? "rwx" : both(least, mask)
        for (n = 1; n <= count; n++) {
            split(entries[n], part, ":"); who = part[1] ":" part[2]
            if (are_folders && !(("default:" who) in own)) own["default:" who] = part[3]
            if (part[2] != "" && !(who in own) || who == "group:" && acl ~ /:[0-9]/ && limit == "rwx") {
                own[who] = both(part[3], limit); own["mask:"] = mask
            }
        }
        for (who in own) print who ":" own[who]
        print ""; split("", own); least = "rwx"
    }'
}
# FOLDER PATH... As for a new file, the mode stays the upper limit, so a private file stays private.
inherit_acl() {
    local acl=${default_acls[$1]//$'\n'/,} widest own=("${@:2}" -xdev -uid "$UID" ! -type l)
    if ((is_upload)); then find "${own[@]}" -exec setfacl -b {} +; elif [[ -z $acl ]]; then return; fi
    if [[ -n $acl ]]; then
        {
            find "${own[@]}" ! -type d -exec getfacl -Enp {} + | add_to_acls "$acl" 0
            find "${own[@]}" -type d -exec getfacl -Enp {} + | add_to_acls "$acl" 1
        } | setfacl --restore=-
    fi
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
