check_target
draft=${path%/*}/.hpcportal-upload.$$.$RANDOM
((!is_replacing)) || [[ -w ${path%/*}/ ]] || draft=$(mktemp) || exit
trap 'rm -f -- "$draft"' EXIT
create_draft && cat >"$draft" || exit
[[ $(stat -c %s -- "$draft") == "$size" ]] || fail 'Incomplete upload'
date_draft || exit
written=$(version_of "$draft")
name_draft || exit
# The draft's version cannot be that of a later writer, but holds only if the draft was renamed.
((is_replacing)) && now=$(version_of "$path") && [[ ${now##*-} != "${written##*-}" ]] && written=$now
echo "$written"
