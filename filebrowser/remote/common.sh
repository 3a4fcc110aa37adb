export LC_ALL=C
unset TAR_OPTIONS GZIP
fail() { echo "$1" >&2; exit 1; }
is_there() { [[ -e $1 || -L $1 ]]; }
is_folder() { [[ -d $1 && ! -L $1 ]]; }
version_of() { stat -Lc '%s-%.9Y-%i' -- "$1"; }
# The names of drafts, as patterns and as a test for find.
printf -v an_id '[0-9a-f]%.0s' {1..32}
draft_names=('.hpcportal-upload.*' ".hpcportal-$an_id.*")
is_draft=(\( -name "${draft_names[0]}" -o -name "${draft_names[1]}" \))
