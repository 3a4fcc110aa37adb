# Renames the draft to the job's folder, and prints its name. A folder that holds this job's token is ours, so a second
# try finds it.
{ [[ -d $root ]] || mkdir -p -- "$root"; } && cd -- "$root" || exit

report_if_staged() {
    local folder
    for folder in "$name" "$name"-*; do
        [[ -d $folder/.portal/$token ]] && echo "$folder" && exit 0
    done
}

report_if_staged
make_draft
keep_uploads
stamp_uploads "$draft"
report_if_staged
for ((n = 1; ; n++)); do
    folder=$name
    ((n == 1)) || folder=$name-$n
    [[ -e $folder || -L $folder ]] && continue
    mv -nT -- "$draft" "$folder"
    [[ -d $folder/.portal/$token ]] && break
    [[ -e $folder ]] || exit 1
done
remove_killed_drafts
echo "$folder"
