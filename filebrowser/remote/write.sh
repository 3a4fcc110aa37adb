check_target
draft=${path%/*}/.hpcportal-upload.$$.$RANDOM
trap 'rm -f -- "$draft"' EXIT
cat >"$draft" || exit
[[ $(stat -c %s -- "$draft") == "$size" ]] || fail 'Incomplete upload'
written=$(version_of "$draft")
name_draft && echo "$written"
