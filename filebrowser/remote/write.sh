check_target
draft=${path%/*}/.hpcportal-upload.$$.$RANDOM
trap 'rm -f -- "$draft"' EXIT
create_draft && cat >"$draft" || exit
[[ $(stat -c %s -- "$draft") == "$size" ]] || fail 'Incomplete upload'
date_draft || exit
written=$(version_of "$draft")
name_draft && echo "$written"
