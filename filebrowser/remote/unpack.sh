# Unpacks the tar on standard input. tar takes one that is cut between two files for whole, so a word follows it.
set -o pipefail
mkdir -p -- "$folder" || exit
draft=$folder/.hpcportal-upload.$$.$RANDOM
mkdir -m 700 -- "$draft" || exit
own_drafts=("$draft")
trap 'remove_drafts "${own_drafts[@]}"' EXIT
times=--touch
((!keeps_times)) || times=--warning=no-timestamp
entries=$(dd iflag=count_bytes,fullblock count="$size" bs=64K status=none | {
    tar --extract --verbose "$times" --no-same-owner --no-same-permissions --no-overwrite-dir \
        --warning=no-unknown-keyword --file=- -C "$draft" &&
        cat >/dev/null
} | head -n $((max_entries + 1)) | wc -l)
status=$?
((entries <= max_entries)) || fail 'Too many entries'
((status == 0)) || exit 1
read -r word && [[ $word == whole ]] || fail 'Incomplete upload'
is_upload=1
merge "$draft" "$folder" && echo "$entries $skipped"
