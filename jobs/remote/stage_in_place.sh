# Adds the draft's files to a folder of the user's. One that is there already has to be the same, unless an earlier job
# has brought it: that is put aside.
cd -- "$root" || exit
[[ ! -d .portal/$token ]] || exit 0
shopt -s dotglob nullglob
((!${#copies[@]})) || [[ ! -g . && $(ls -ld) != ??????????+* ]] || copies_uploads=1

each_new() { # COMMAND FOLDER/
    local path name
    for path in "$draft/$2"*; do
        name=${path#"$draft/"}
        if [[ ! -e $name && ! -L $name ]]; then
            "$1" -nT -- "$path" "$name" || [[ -e $name ]] || exit
            [[ $1 == true || ! -e $path ]] || each_there "$1" "$path" "$name" # Another job has just made it.
        else
            each_there "$1" "$path" "$name"
        fi
    done
}

each_there() { # COMMAND DRAFT_PATH NAME
    if [[ -d $2 && -d $3 && ! -L $2 ]]; then
        each_new "$1" "$3/"
    elif [[ ! $2 -ef $3 && ! (-L $2 && $(readlink -- "$2") == "$(readlink -- "$3")") ]] && ! cmp -s -- "$2" "./$3"; then
        is_replaceable "${3%%/*}" || { printf %s "$3"; exit "$name_taken"; }
        [[ $1 == true ]] || { mkdir -pm 700 -- "$aside" && mkdir -p -- "$(dirname -- "$aside/$3")" && mv -T -- "$3" "$aside/$3" && mv -nT -- "$2" "$3"; } || exit
    fi
}

is_replaceable() {
    local name
    for name in "${replaceable[@]}"; do [[ $name != "$1" ]] || return 0; done
    return 1
}

make_draft
rmdir -- "$draft/.portal/$token"
each_new true ""
keep_uploads
# Colleagues who share the folder by its group or its ACL have to write here too, but must not touch each other's files.
if mkdir .portal 2>/dev/null; then
    mode=$(ls -ld)
    chmod +t .portal
    [[ $mode != ?????w[sS]???[!+]* ]] || chmod g+w .portal
fi
each_new mv ""
stamp_uploads .
mkdir -pm 700 -- ".portal/$token" || exit # Last, since it says that all has arrived.
remove_killed_drafts
