# Whoever may not read all of the files may not read their archive.
find_members() { find "${paths[@]}" "${is_draft[@]}" -prune -o ! -type l "$@" 2>/dev/null; }
# Prints nothing if everyone may read all members. Otherwise `closed`, then the users and groups that surely may.
common_readers() {
    if ! hash getfacl setfacl 2>/dev/null; then
        find_members -exec ls -ldnUb {} + | awk '$1 !~ /^(d...r.[xs]r.[xt]|[^d]...r..r..)\.?$/ { print "closed"; exit }'
        return
    fi
    # A folder hides its files from those who may list it but not enter it.
    { find_members ! -type d -exec getfacl -enp {} +; echo folders; find_members -type d -exec getfacl -enp {} +; } |
        awk -F '[:\t ]+' '
        /^folders$/ { needed = "r.x" }
        /^# group:/ { group = $3 }
        /^(user:[0-9]|group:|other:)/ {
            who = /^group::/ ? "group:" group : /^other:/ ? "other" : $1 ":" $2
            if ($NF ~ (needed ? needed : "r..")) may[who]
            else { is_closed = 1; if ($1 == "user") bars_a_user = 1 }
        }
        /^$/ {
            if (is_closed) { closed++; for (who in may) count[who]++ }
            is_closed = 0; split("", may)
        }
        END {
            if (closed) print "closed"
            # A user who is barred may be in any group.
            for (who in count) if (count[who] == closed && (who ~ /^user/ || who ~ /^group/ && !bars_a_user)) print who
        }'
}
# FILE READERS
close_to_all_but() {
    local entry who barred=other::-
    hash getfacl setfacl 2>/dev/null || { chmod go= -- "$1"; return; }
    for entry in $(getfacl -cEnp -- "$1" | grep -oE '^(user:[0-9]+|group:[0-9]*)'); do
        who=$entry
        [[ $who != group: ]] || who+=$(stat -c %g -- "$1")
        grep -qxF "$who" <<<"$2" || barred+=,$entry:-
    done
    setfacl -nm "$barred" -- "$1" 2>/dev/null || chmod go= -- "$1"
}
